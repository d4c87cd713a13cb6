"""`python -m tests.support.installed PROGRAM FOLDER` opens every kind of page that PROGRAM serves from FOLDER.

It also looks for each name that those pages print with the catalog's search, and asks as an agent what is broken.
"""

import subprocess
import sys

from tests.support.agents import confirmed_origins, over_http, over_stdio
from tests.support.pages import names_not_found
from tests.support.serving import command_serving

if __name__ == "__main__":
    program, folder = sys.argv[1:]
    with command_serving(folder, [program]) as server:
        pages = dict(server.pages("/", "/sign-in", "/api/v1/openapi.json"))
        names, missing = names_not_found(server)
        with over_http(server.url) as remote, over_stdio(command=[program], cwd=folder) as local:
            for agent in (remote, local):
                assert "source:webshop.products+" in confirmed_origins(agent)["source.roastery.webshop.products"]
    assert len(pages) > 40, list(pages)
    assert names > 80 and not missing, missing
    subprocess.run([program, "report"], cwd=folder, check=True)
    print(f"{program} serves {len(pages)} pages")
