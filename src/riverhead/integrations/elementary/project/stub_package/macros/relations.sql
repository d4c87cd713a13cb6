{# A model that the project refers to passes its columns, and is looked for. That costs queries, so the others are not. #}
{% macro riverhead_relation(columns={}, schema=none) %}
  {%- if execute and model.config.materialized != 'ephemeral' -%}
    {# Built as anything else, it would replace the relation that it stands for. #}
    {{ exceptions.raise_compiler_error(
      "riverhead publish writes this relation. In dbt_project.yml, put `+materialized: ephemeral` under `models: elementary:`"
    ) }}
  {%- endif -%}
  {#- In dbt v2, `this` of an ephemeral model is its own CTE. -#}
  {%- set own = api.Relation.create(database=this.database, schema=this.schema, identifier=this.identifier) -%}
  {%- set search = namespace(found=none if execute and columns else own) -%}
  {%- for place in ([schema] if schema else [this.schema, 'elementary', target.schema]) -%}
    {%- set parts = place.rpartition('.') -%}
    {%- set search.found = search.found or adapter.get_relation(parts[0] or this.database, parts[2], this.identifier) -%}
  {%- endfor -%}
  {%- if search.found -%}
    select * from {{ search.found }}
  {%- else -%}
    {%- do log(this.identifier ~ " has no rows until `riverhead publish` has run for this target", info=true) -%}
    {%- set types = {'text': dbt.type_string(), 'integer': dbt.type_int(), 'bigint': dbt.type_bigint(),
      'double': dbt.type_float(), 'boolean': dbt.type_boolean(), 'timestamp': dbt.type_timestamp()} -%}
    select {% for name, kind in columns.items() %}cast(null as {{ types[kind] }}) as {{ name }}{{ ', ' if not loop.last }}{% endfor %}
    from (select 1 as one) as one_row where 1 = 0
  {%- endif -%}
{%- endmacro %}
