"""The data diff, computed in each engine."""

import pytest

from riverhead.impact.core.comment import as_comment
from riverhead.impact.core.wording import diff_lines
from tests.support.branches import BuiltTwice
from tests.support.built import DAYS
from tests.support.engines import every_route, on
from tests.support.leaks import leaked
from tests.support.watched import day

ROWS = DAYS * 40
SALES = (  # on ClickHouse a bare `cents` would mean the edited column
    "select id, created_at, country, channel, email, coupon, cents, cast(o.cents as double precision) / 7 as share, "
    "o.cents > 2000 as is_large from {orders} as o where o.cents > 0"
)
KEY = ("unique", "id")
FRENCH = "case when country = 'FR' then"


def differing(diff):
    return {each.name.lower(): each.rows_changed for each in diff.columns if each.differs}


def segment(diff):
    return {each.column: list(each.values) for each in diff.segment}


def counts(diff):
    return diff.rows_after - diff.rows_before, diff.rows_added, diff.rows_removed, diff.rows_changed, diff.rows_repeated


@every_route
def test_a_keyed_diff_counts_rows_and_finds_their_segment(engine, local):
    shop = BuiltTwice(engine, local, SALES, KEY)
    diff = shop.diff("coupon, cents,", f"coupon, {FRENCH} null else cents end as cents,")
    assert (counts(diff), differing(diff)) == ((0, 0, 0, ROWS // 5, 0), {"cents": ROWS // 5})
    assert segment(diff) == {"country": ["FR"]}
    [cents] = (each for each in diff.columns if each.differs)
    [(total,)] = engine.execute("select sum(cents) from orders where country <> 'FR'")
    assert (cents.nulls_before, cents.nulls_after, cents.total_after) == (0, ROWS // 5, total)

    diff = shop.diff("cents > 0", "channel = 'web'")
    assert (counts(diff), differing(diff), segment(diff)) == ((-294, 0, 294, 0, 0), {}, {"channel": ["app"]})

    same = shop.diff("/ 7 as share", "/ 21 * 3 as share")
    assert (counts(same), same.differs, shop.impact.flags) == ((0, 0, 0, 0, 0), False, ("changes",))
    assert shop.impact.verdict == "The data is the same in the 1 table that could be compared."


@every_route
def test_without_a_key_a_change_of_text_is_still_seen(engine, local):
    shop = BuiltTwice(engine, local, SALES)
    diff = shop.diff("channel,", f"{FRENCH} upper(channel) else channel end as channel,")
    assert (diff.key, diff.rows_unmatched, diff.differs) == ((), ROWS // 5, True)
    assert shop.impact.flags == ("data", "changes")


@every_route
def test_only_the_times_that_both_have_are_compared_by_a_key_of_two_columns(engine, local):
    both = ("unique_combination_of_columns", None, {"combination_of_columns": ["id", "coupon"]})
    shop = BuiltTwice(engine, local, SALES, both).tonight()
    diff = shop.diff("coupon, cents,", "coupon, case when id < 0 then null else cents end as cents,")
    assert ([name.lower() for name in diff.key], diff.differs) == (["id", "coupon"], False)
    assert (diff.time_range.left_out_before, diff.time_range.left_out_after) == (1, 41)
    assert day(-1, 0) < diff.time_range.end < day(0, 0)


@on("duckdb", "postgres")
def test_rows_that_a_join_doubles_are_repeated_and_not_changed(engine, local):
    shop = BuiltTwice(engine, local, SALES, KEY)
    diff = shop.diff("where", "join (select 1 as n union all select 2) as t on n = 1 or country = 'GB' where")
    assert (counts(diff), differing(diff)) == ((ROWS // 5, 0, 0, 0, ROWS // 5), {})
    assert diff_lines(diff) == ["880 → 1,056 rows (+20.0%); by id: 176 repeated."]


@on("duckdb", "postgres")
def test_the_schema_is_compared_and_a_new_column_changes_no_data(engine, local):
    shop = BuiltTwice(engine, local, SALES, KEY)
    assert diff_lines(shop.diff("coupon,", "coupon, 1 as one,")) == ["880 rows, the same.", "one: new."]
    assert shop.impact.verdict == "This branch changes no existing data."
    lines = diff_lines(shop.diff("coupon, cents,", "cast(cents as bigint) as cents,"))
    assert [each.lower() for each in lines] == ["880 rows.", "coupon: removed.", "cents: integer → bigint."]


@on("duckdb", "postgres")
def test_values_that_are_no_numbers_equal_themselves(engine, local):
    odd = "cast(case id % 4 when 0 then 'NaN' when 1 then 'Infinity' when 2 then '1e300' end as double precision)"
    shop = BuiltTwice(engine, local, f"select id, {odd} as x, array[id] as list from {{orders}} where cents > 0", KEY)
    diff = shop.diff("> 0", "> 1")
    assert (diff.differs, diff.not_compared) == (False, ("list",))
    assert differing(shop.diff("'NaN'", "'0'")) == {"x": ROWS // 4}


@on("duckdb", "postgres")
def test_load_times_are_left_out(engine, local):
    stamps = "now() as built, md5(cast(now() as text)) as batch, created_at as _etl_loaded_at"
    shop = BuiltTwice(engine, local, f"select id, cents, {stamps} from {{orders}} where cents > 0", KEY)
    engine.execute("update orders set created_at = created_at + interval '1' hour")
    diff = shop.diff("> 0", "> 1")
    assert (diff.differs, diff.not_compared) == (False, ("built", "batch", "_etl_loaded_at"))


@on("duckdb")
@pytest.mark.parametrize("materialized", ["table", "incremental"])
def test_an_edit_that_cuts_off_history_is_not_taken_for_a_shorter_load(engine, local, materialized):
    shop = BuiltTwice(engine, local, SALES, KEY, materialized=materialized)
    for condition in (f"created_at >= '{day(-2, 0):%Y-%m-%d}'", f"id >= {ROWS - 80}"):
        diff = shop.diff("cents > 0", condition)
        assert (diff.rows_removed, diff.time_range, diff.other_data) == (ROWS - 80, None, None)


@on("duckdb")
def test_a_difference_that_no_edit_explains_is_called_other_data(engine, local):
    shop = BuiltTwice(engine, local, SALES, KEY)
    engine.execute("update orders set channel = 'shop' where id < 9")
    diff = shop.diff("coupon, cents,", "coupon, abs(cents) as cents,")
    assert diff.other_data == "no edit can have changed channel"
    assert shop.impact.verdict.endswith("The two sides were built from different data.")


@on("duckdb")
def test_a_key_that_production_repeats_is_not_used(engine, local):
    shop = BuiltTwice(engine, local, SALES, unique_key="country")
    assert shop.diff("> 0", "> 1").key == ()


@on("duckdb")
@pytest.mark.parametrize("name", ["email", "who", "tagged"])
def test_no_personal_value_is_shown(engine, local, name):
    value = "country" if name == "tagged" else "email"
    shop = BuiltTwice(engine, local, f"select id, {value} as {name}, cents from {{orders}} where cents > 0", KEY)
    shop.nodes["orders"]["columns"] = {each: {"name": each, "tags": ["pii"]} for each in ("country", "cents")}
    impact = shop.branch("cents > 0", f"{value} not in (select min({value}) from {{orders}})")
    [(_, diff)] = impact.diffs()
    assert diff.rows_removed and not diff.segment
    assert [each.total_before for each in diff.columns if each.name == "cents"] == [None]
    assert not leaked(["user0", "'de'"], impact, as_comment(impact))


@on("duckdb")
def test_no_segment_is_shown_where_samples_are_off(engine, local):
    shop = BuiltTwice(engine, local, SALES, KEY)
    shop.settings(sample_rows=0)
    diff = shop.diff("cents > 0", "channel = 'web'")
    assert (diff.rows_removed, diff.segment) == (294, ())


@on("duckdb", "zetasql")
def test_a_spent_budget_is_said_and_gives_no_all_clear(engine, local):
    shop = BuiltTwice(engine, local, SALES, KEY)
    shop.settings(impact={"budget_minutes": 1e-9, "budget_gigabytes": 1e-9})
    impact = shop.branch("> 0", "> 1")
    assert (list(impact.diffs()), impact.verdict) == ([], "This branch may change the data of 1 table.")
    assert "budget" in impact.notes[0]


@on("duckdb")
def test_an_empty_build_is_not_compared(engine, local):
    impact = BuiltTwice(engine, local, SALES, KEY).branch("> 0", "> 1", empty=True)
    assert impact.notes == ("No data was compared: the branch was built with --empty or --sample.",)


@on("duckdb")
def test_a_personal_column_that_only_the_table_shows_is_named(engine, local):
    shop = BuiltTwice(engine, local, "select columns('^id$') from {orders}")
    impact = shop.branch("^id$", "^(id|email)$")
    assert [risk.text.partition(" (")[0] for risk in impact.risks] == ["Personal data now flows into m: email"]
