// A real provider, `oidc-provider` from npm, with a page that signs in whoever is named.
// Usage: node oidc_provider.mjs FOLDER_WITH_NODE_MODULES PORT REDIRECT_URI
import { createSign, generateKeyPairSync } from "node:crypto";
import { createRequire } from "node:module";

const [folder, port, redirect] = process.argv.slice(2);
const { Provider } = await import(createRequire(`${folder}/`).resolve("oidc-provider"));
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const GROUPS = { viewer: ["everyone"], stranger: ["sales"], unverified: [], guest: [] };
// The provider signs these faults into the ID token of the account with that name.
const FAULTS = { "wrong-audience": { aud: "another" }, "wrong-issuer": { iss: "http://127.0.0.1:1" }, expired: { exp: 1e9 } };

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: "riverhead", client_secret: "the-client-secret", redirect_uris: [redirect] }],
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  cookies: { keys: ["for tests"] },
  pkce: { required: () => true },
  claims: { email: ["email", "email_verified"], profile: ["groups"] },
  features: { devInteractions: { enabled: false } },
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({
      sub,
      email: `${sub}@${["guest", "unverified"].includes(sub) ? "partner." : ""}example.com`,
      email_verified: sub !== "unverified",
      groups: GROUPS[sub] ?? ["everyone", "on-call"],
    }),
  }),
});

provider.use(async (context, next) => {
  if (!context.path.startsWith("/interaction/")) {
    await next();
    if (context.body?.id_token) context.body.id_token = withFault(context.body.id_token);
  } else if (!context.query.login) {
    context.type = "html";
    context.body = '<link rel="icon" href="data:,"><form><label>Login <input name="login"></label></form>';
  } else {
    const grant = new provider.Grant({ accountId: context.query.login, clientId: "riverhead" });
    grant.addOIDCScope("openid email profile");
    const result = { login: { accountId: context.query.login }, consent: { grantId: await grant.save() } };
    context.redirect(await provider.interactionResult(context.req, context.res, result));
  }
});

function withFault(token) {
  const [header, payload] = token.split(".");
  const claims = JSON.parse(Buffer.from(payload, "base64url"));
  if (!FAULTS[claims.sub]) return token;
  const signed = `${header}.${Buffer.from(JSON.stringify({ ...claims, ...FAULTS[claims.sub] })).toString("base64url")}`;
  return `${signed}.${createSign("RSA-SHA256").update(signed).sign(privateKey, "base64url")}`;
}

provider.listen(Number(port), "127.0.0.1", () => console.log("SERVER STARTED"));
