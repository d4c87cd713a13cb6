# The tables a(id, x, y, flag) and b(id, z) have known columns; those of u and v are unknown.
# `value` lists what each output column is made from, and `rows` what filters, joins or groups the rows.
# `copied` says whether a column is passed on unchanged, and `untraced` that only table lineage is given.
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
  copied: {f: false}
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
one whole row for each key:
  adapter: bigquery
  sql: with base as (select * from {a}) select newest.* from (select array_agg(t order by y desc limit 1)[offset(0)] newest from base t group by id)
  columns: id x y flag
  value: {x: a.x, flag: a.flag}
  copied: {x: true}
  rows: {group: a.id, filter: a.y}
one whole row of unknown columns:
  adapter: bigquery
  sql: select newest.* except (z) from (select array_agg(t order by y desc limit 1)[offset(0)] newest from {u} t group by id)
  columns: ""
  value: {x: u.x}
  rows: {group: u.id, filter: u.y}
select as value:
  adapter: bigquery
  sql: select as value array_agg(t ignore nulls order by y limit 1)[safe_offset(0)] from {a} t group by id
  columns: id x y flag
  value: {x: a.x}
  rows: {group: a.id, filter: a.y}
a picked struct, and a picked row's field:
  adapter: bigquery
  sql: select array_agg(struct(x as p, flag) order by y)[offset(0)].*, any_value(t having max y).id as k from {a} t
  columns: p flag k
  value: {p: a.x, flag: a.flag, k: a.id}
  rows: {filter: a.y}
arg_max of a row:
  sql: select r.x, s.r.flag, (r).y as y, r from (select arg_max(t, y) as r from {a} t group by id) s
  value: {x: a.x, flag: a.flag, y: a.y, r: a.flag a.id a.x a.y}
  copied: {x: true, r: false}
  rows: {group: a.id, filter: a.y}
an unnested row:
  sql: select unnest(arg_max(t, y)) from {u} t group by id
  value: {x: u.x}
  rows: {group: u.id, filter: u.y}
a struct literal:
  sql: "select s.p from (select {{'p': x, 'q': y}} as s from {a})"
  value: {p: a.x}
the star of a struct column:
  sql: select id, x.* from {a}
  value: {id: a.id, anything: a.x}
  copied: {anything: false}
whole rows in functions:
  sql: select to_json(t) as j, hash(t.*) as h, count(t.*) as n from {b} t
  value: {j: b.id b.z, h: b.id b.z, n: ""}
a star in a function:
  adapter: snowflake
  sql: select object_construct(*) as o from {b}
  value: {o: b.id b.z}
a union with the star of known columns:
  sql: select x, y from {a} union all select * from {b}
  value: {x: a.x b.id, y: a.y b.z}
a union of one table's unknown columns:
  sql: select *, 1 as n from {u} union all select *, 2 from {u}
  value: {c: u.c}
a union by name of unknown columns:
  sql: select * from {u} union all by name select z from {b} union all by name select * from {v}
  value: {z: b.z u.z v.z, c: u.c v.c}
exists needs no columns:
  sql: select x from {a} where exists (select * from {u})
  value: {x: a.x}
a union of named columns with unknown ones: {sql: "select x, y from {a} union all select * from {u}", untraced: true}
a union of unknown columns with named ones: {sql: "select * from {u} union all select x from {a}", untraced: true}
a union of two tables' unknown columns: {sql: "select c from (select * from {u} union all select * from {v})", untraced: true}
a whole row of unknown columns: {sql: "select to_json(t) as j from {u} t", untraced: true}
aliases for unknown columns: {sql: "select p from {u} as t(p, q)", untraced: true}
columns by a pattern: {sql: "select max(columns('x|y')) from {a}", untraced: true, columns: ""}
a star with a pattern: {sql: "select * like 'x%' from {a}", untraced: true, columns: ""}
a star with ilike: {adapter: snowflake, sql: "select * ilike 'x%' from {a}", untraced: true, columns: ""}
a column by its position: {sql: "select #2 as p from {a}", untraced: true}
a pivot statement: {sql: "with p as (pivot {a} on y using sum(x)) select id, p.q from p, {b}", untraced: true}
an unpivot of unknown columns: {sql: "select id from {u} unpivot (n for k in (x, y))", untraced: true}
a join in parentheses: {sql: "select z from ({u} join {v} using (id))", untraced: true}
an array of unknown rows: {adapter: bigquery, sql: "select array(select as struct * from {u}) as r from {a}", untraced: true}
