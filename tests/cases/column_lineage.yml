# The tables a(id, x, y, flag) and b(id, z) have known columns; those of u and v are unknown.
# `value` lists what each output column is made from, and `rows` what filters, joins or groups the rows.
renames through CTEs:
  sql: with s as (select id as key, x + y as total from {a}), t as (select * from s) select key as k, total from t
  value: {k: a.id, total: a.x a.y}
a join, with unqualified columns:
  sql: select x, z from {a} as l join {b} as r on l.id = r.id where flag
  value: {x: a.x, z: b.z}
  rows: {join: a.id b.id, filter: a.flag}
using:
  sql: select z from {a} left join {b} using (id)
  value: {z: b.z}
  rows: {join: a.id b.id}
groups by position, and having:
  sql: select y, sum(x) as s from {a} group by 1 having max(id) > 1
  value: {y: a.y, s: a.x}
  rows: {group: a.y, filter: a.id}
group by all:
  sql: select y, sum(x) as s from {a} group by all
  rows: {group: a.y}
a union goes by position:
  sql: select id, x from {a} union all select z, id from {b} union all select y, y from {a}
  value: {id: a.id a.y b.z, x: a.x a.y b.id}
a union by name:
  sql: select id, x from {a} union all by name select z, id from {b}
  value: {id: a.id b.id, z: b.z}
except filters and gives no values:
  sql: select id from {a} except select z from {b}
  value: {id: a.id}
  rows: {filter: a.id b.z}
stars with exclude, replace and rename:
  sql: select * exclude (flag) replace (x + y as x) rename (id as key) from {a}
  value: {key: a.id, x: a.x a.y, y: a.y, flag: null, id: null}
a star of a table with unknown columns:
  sql: with s as (select * from {u}) select s.*, 1 as one from s
  value: {anything: u.anything, one: ""}
a known column beats a possible one:
  sql: select x, other from {u} cross join {a}
  value: {x: a.x, other: u.other}
a column that either table may have:
  sql: select c from {u}, {v}
  value: {c: u.c v.c}
letter case and quotes:
  sql: SELECT "A"."X" AS "Unit Price" FROM {a} AS a
  value: {unit price: a.x}
an earlier alias:
  sql: select x + 1 as next, next * y as product from {a}
  value: {product: a.x a.y}
a window, and qualify:
  sql: select lag(x) over (partition by id) as before from {a} qualify row_number() over (order by y) = 1
  value: {before: a.id a.x}
  rows: {filter: a.y}
a correlated subquery:
  sql: select (select max(z) from {b} as b where b.id = a.id) as most from {a} as a
  value: {most: a.id b.id b.z}
a subquery with column aliases:
  sql: select q from (select x, y from {a}) as t(p, q)
  value: {q: a.y}
unnest and struct fields:
  sql: select item, a.y.field as f from {a} as a, unnest(a.x) as t(item)
  value: {item: a.x, f: a.y}
a recursive CTE:
  sql: with recursive r as (select id from {a} union all select id + 1 from r) select id from r
  value: {id: a.id}
a CTE that hides a table's name:
  sql: with b as (select x as z from {a}) select b.z, real.z as real_z from b, {b} as real
  value: {z: a.x, real_z: b.z}
bigquery:
  adapter: bigquery
  sql: select * except (flag), safe_cast(x as int64) as n from `db`.`raw`.`a` -- {a}
  value: {n: a.x, flag: null}
snowflake flatten:
  adapter: snowflake
  sql: select f.value:name::string as name from {a} as a, lateral flatten(input => a.x) f
  value: {name: a.x}
clickhouse final:
  adapter: clickhouse
  sql: select t.x from {a} as t final
  value: {x: a.x}
using, in right and full joins:
  sql: with r as (select id from {a} right join {b} using (id)) select r.id as r, f from r, (select id as f from {a} full join {b} using (id))
  value: {r: b.id, f: a.id b.id}
  rows: {join: a.id b.id}
a natural join:
  sql: select z from {a} natural join {b}
  rows: {join: a.id b.id}
a named window:
  sql: select sum(x) over w as running from {a} window w as (partition by y order by id)
  value: {running: a.id a.x a.y}
distinct on keeps rows by its key and its order:
  sql: select distinct on (y) x from {a} order by id
  rows: {filter: a.id a.y}
