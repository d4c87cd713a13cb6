"""A small shop whose models and tests really run in an engine, for investigations."""

from tests.support.watched import Watched, day

DAYS = 22  # of orders before the night of the fault
ORDERS = {
    "id": "i",
    "created_at": "timestamp '{first}' + (i - i % {daily}) / {daily} * interval '1' day "
    "+ i % 1400 * interval '1' minute",
    "customer_id": "i * 7 % 50",
    "country": "case i % 5 when 0 then 'DE' when 1 then 'FR' when 2 then 'GB' else 'US' end",
    "channel": "case when i % 3 = 0 then 'app' else 'web' end",
    "status": "case when i % 7 = 0 then 'open' else 'paid' end",
    "cents": "1000 + i * 37 % 2003",
    "coupon": "case when i % 11 = 0 then null else 'c' end",
    "email": "'user' || cast(i % 4 as varchar) || '@example.com'",
}
CUSTOMERS = "select i as id, case when i % 4 = 0 then 'gold' else 'basic' end as tier from numbers where i < 50"
MODELS = {
    "stg_orders": (
        "view",
        "select id as order_id, cast(created_at as date) as order_date, created_at, customer_id, country as market, "
        "status, cents / 100.0 as amount, coupon from {orders}",
    ),
    "stg_customers": ("view", "select cast(id as bigint) as customer_id, tier from {customers}"),
    "sales": (
        "table",
        "with o as (select * from {stg_orders}) "
        "select o.*, c.tier from o left join {stg_customers} as c on c.customer_id = o.customer_id",
    ),
    "daily": ("table", "select order_date, market, avg(amount) as mean_amount from {sales} group by 1, 2"),
}
TESTS = {
    "unique": "select {column} from {table} where {column} is not null group by 1 having count(*) > 1",
    "not_null": "select 1 from {table} where {column} is null",
    "accepted_values": "select 1 from {table} where {column} not in ('open', 'paid')",
    "relationships": "select 1 from {table} where {column} not in (select customer_id from stg_customers)",
}


class Built(Watched):
    def __init__(self, engine, riverhead, daily=300):
        super().__init__(engine, riverhead)
        self.daily, self._queries, self._built = daily, {}, []
        digits = "(values (0), (1), (2), (3), (4), (5), (6), (7), (8), (9))"
        places = range(len(str((DAYS + 1) * daily)))
        number = " + ".join(f"{10**place} * d{place}.n" for place in places)
        tables = ", ".join(f"{digits} as d{place}(n)" for place in places)
        engine.execute(
            f"create table numbers as select * from (select cast({number} as integer) as i from {tables}) as t "
            f"where i < {(DAYS + 1) * daily}"
        )
        engine.execute(f"create table orders as {self.orders(f'i < {DAYS * daily}')}")
        engine.execute(f"create table customers as {CUSTOMERS}")
        self.table("orders", columns=None).table("customers", columns=None)
        for name, (materialized, sql) in MODELS.items():
            self.define(name, sql, materialized)

    def orders(self, rows, **changes):
        """The SQL of these orders. A change is a condition and the value that it gives a column."""
        values = {
            name: sql.format(first=f"{day(-DAYS, 0):%Y-%m-%d %H:%M:%S}", daily=self.daily)
            for name, sql in ORDERS.items()
        }
        clean = f"select {', '.join(f'{sql} as {name}' for name, sql in values.items())} from numbers where {rows}"
        listed = (
            f"case when {changes[n][0]} then {changes[n][1]} else {n} end as {n}" if n in changes else n for n in ORDERS
        )
        return f"select {', '.join(listed)} from ({clean}) as t"

    def tonight(self, where="1 = 1", **changes):
        """Load the last day's orders."""
        self.engine.execute(f"insert into orders {self.orders(f'i >= {DAYS * self.daily}', **changes)} where {where}")
        return self

    def define(self, name, sql, materialized="table"):
        return self.model(name, sql, **self._place(name), config={"materialized": materialized})

    def edit(self, name, old, new):
        materialized, sql = MODELS[name]
        assert old in sql
        return self.define(name, sql.replace(old, new), materialized)

    def check(self, generic, table, column, **arguments):
        self._queries[f"{generic}_{table}_{column}"] = TESTS[generic].format(table=table, column=column)
        return self.test(generic, table, column, **arguments)

    def night(self, number, keep=(), **options):
        """Build all models but those to `keep`, run the tests, record that, and run the monitors."""
        for kind, name in reversed(self._built):
            if name not in keep:
                self.engine.execute(f"drop {kind} {name}")
        self._built, statuses = [], {}
        for name, node in self.nodes.items():
            kind, sql = node["config"].get("materialized"), node.get("compiled_code")
            if node["resource_type"] == "model" and kind != "ephemeral":
                self._built.append(("view" if kind == "view" else "table", name))
                if name not in keep:
                    self.engine.run(f"create {self._built[-1][0]} {self.engine.relation(name)} as {sql}")
                statuses[name] = {"status": "success", "compiled_code": sql}
            elif node["resource_type"] == "test":
                query = sql or self.engine.translate(self._queries[name])
                [(failures,)] = self.engine.run(f"select count(*) from ({query}) as failing")
                statuses[name] = {"status": "fail" if failures else "pass", "failures": failures, "compiled_code": sql}
        self.record(self.run(statuses, hour=24 * number, **options), number)
        return self

    def record(self, folder, number):
        self.riverhead.ingest(folder)
        self.monitor(number, 7)

    def incident(self):
        [incident] = self.riverhead.incidents()
        return self.riverhead.incident(incident.id)

    def found(self):
        """The origin's name, the column and the segment of the only incident, which must be confirmed."""
        incident = self.incident()
        found = incident.investigation
        assert (found.state, found.origin) == ("confirmed", incident.root), found
        return found.origin.rpartition(".")[2], found.column, {each.column: list(each.values) for each in found.segment}
