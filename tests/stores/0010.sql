BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0010');
CREATE TABLE attachments (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	resource_id INTEGER NOT NULL, 
	source TEXT NOT NULL, 
	entry TEXT NOT NULL, 
	CONSTRAINT pk_attachments PRIMARY KEY (id), 
	CONSTRAINT fk_attachments_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id), 
	CONSTRAINT fk_attachments_resource_id FOREIGN KEY(resource_id) REFERENCES resources (id)
);
INSERT INTO "attachments" VALUES(3,1,1,'riverhead','{"incident_id": "2", "asset_id": "model.shop.orders", "incident_type": "column", "status": "open", "severity": "normal", "created_at": "2026-03-02T08:00:02Z", "updated_at": "2026-03-02T08:00:03Z", "test_id": "test.shop.unique_orders_id.dbc9e29c30", "test_name": "unique", "test_type": "builtin", "assigned_to": null, "ticket_url": null, "ticket_id": null, "name": "Checks fail after a change to orders", "database": "db", "schema": "raw", "object_name": "orders", "column_name": "id", "source": "riverhead"}');
INSERT INTO "attachments" VALUES(4,1,8,'riverhead','{"incident_id": "2", "asset_id": "model.shop.orders", "incident_type": "column", "status": "open", "severity": "normal", "created_at": "2026-03-02T08:00:02Z", "updated_at": "2026-03-02T08:00:03Z", "test_id": "test.shop.unique_orders_id.dbc9e29c30", "test_name": "unique", "test_type": "builtin", "assigned_to": null, "ticket_url": null, "ticket_id": null, "name": "Checks fail after a change to orders", "database": "db", "schema": "raw", "object_name": "orders", "column_name": "id", "source": "riverhead"}');
INSERT INTO "attachments" VALUES(5,1,6,'riverhead','{"incident_id": "1", "asset_id": "source.shop.raw.events", "incident_type": "source", "status": "acknowledged", "severity": "normal", "created_at": "2026-03-02T07:00:00Z", "updated_at": "2027-01-02T05:08:21.170957Z", "test_id": "monitor.source.shop.raw.events.volume", "test_name": "volume", "test_type": "riverhead", "assigned_to": null, "ticket_url": null, "ticket_id": null, "name": "raw.events is stale", "database": "warehouse", "schema": "raw", "object_name": "events", "column_name": "", "source": "riverhead"}');
INSERT INTO "attachments" VALUES(6,1,11,'riverhead','{"incident_id": "1", "asset_id": "source.shop.raw.events", "incident_type": "source", "status": "acknowledged", "severity": "normal", "created_at": "2026-03-02T07:00:00Z", "updated_at": "2027-01-02T05:08:21.170957Z", "test_id": "monitor.source.shop.raw.events.volume", "test_name": "volume", "test_type": "riverhead", "assigned_to": null, "ticket_url": null, "ticket_id": null, "name": "raw.events is stale", "database": "warehouse", "schema": "raw", "object_name": "events", "column_name": "", "source": "riverhead"}');
CREATE TABLE audiences (
	id INTEGER NOT NULL, 
	incident_id INTEGER NOT NULL, 
	channel TEXT NOT NULL, 
	room TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	heard TEXT NOT NULL, 
	is_closed BOOLEAN NOT NULL, 
	thread TEXT, 
	CONSTRAINT pk_audiences PRIMARY KEY (id), 
	CONSTRAINT fk_audiences_incident_id FOREIGN KEY(incident_id) REFERENCES incidents (id)
);
INSERT INTO "audiences" VALUES(1,1,'hook','','603c245cb6f1432fbdcd0411fc999d5a','{"at": "2027-01-02T05:08:20.968364Z", "severity": "normal", "root": "source.shop.raw.events", "people": [], "acknowledged": false, "checks": 0}',0,NULL);
INSERT INTO "audiences" VALUES(2,2,'hook','','77fd263e4e38437bb32f34c0c1dec1ef','{"at": "2027-01-02T05:08:20.968364Z", "severity": "normal", "root": "model.shop.orders", "people": ["sales@example.com"], "acknowledged": false, "checks": 0}',0,NULL);
CREATE TABLE audit (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	actor TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	old_value TEXT, 
	new_value TEXT, 
	CONSTRAINT pk_audit PRIMARY KEY (id), 
	CONSTRAINT fk_audit_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id)
);
INSERT INTO "audit" VALUES(1,1,'2027-01-02 05:08:19.473136','root','setting alerts.digest',NULL,'{}');
INSERT INTO "audit" VALUES(2,1,'2027-01-02 05:08:19.473136','root','setting alerts.disable',NULL,'[]');
INSERT INTO "audit" VALUES(3,1,'2027-01-02 05:08:19.473136','root','setting alerts.enable',NULL,'[]');
INSERT INTO "audit" VALUES(4,1,'2027-01-02 05:08:19.473136','root','setting alerts.mute',NULL,'[]');
INSERT INTO "audit" VALUES(5,1,'2027-01-02 05:08:19.473136','root','setting alerts.remind_hours',NULL,'0');
INSERT INTO "audit" VALUES(6,1,'2027-01-02 05:08:19.473136','root','setting alerts.routes',NULL,'[]');
INSERT INTO "audit" VALUES(7,1,'2027-01-02 05:08:19.473136','root','setting alerts.send_seconds',NULL,'15');
INSERT INTO "audit" VALUES(8,1,'2027-01-02 05:08:19.473136','root','setting alerts.tests',NULL,'true');
INSERT INTO "audit" VALUES(9,1,'2027-01-02 05:08:19.473136','root','setting alerts.wait_minutes',NULL,'10');
INSERT INTO "audit" VALUES(10,1,'2027-01-02 05:08:19.473136','root','setting elementary.disable_model_alerts',NULL,'false');
INSERT INTO "audit" VALUES(11,1,'2027-01-02 05:08:19.473136','root','setting elementary.disable_skipped_model_alerts',NULL,'true');
INSERT INTO "audit" VALUES(12,1,'2027-01-02 05:08:19.473136','root','setting elementary.disable_skipped_test_alerts',NULL,'true');
INSERT INTO "audit" VALUES(13,1,'2027-01-02 05:08:19.473136','root','setting elementary.disable_source_freshness_alerts',NULL,'false');
INSERT INTO "audit" VALUES(14,1,'2027-01-02 05:08:19.473136','root','setting elementary.disable_test_alerts',NULL,'false');
INSERT INTO "audit" VALUES(15,1,'2027-01-02 05:08:19.473136','root','setting elementary.disable_warn_alerts',NULL,'false');
INSERT INTO "audit" VALUES(16,1,'2027-01-02 05:08:19.473136','root','setting investigation.budget_gigabytes',NULL,'10');
INSERT INTO "audit" VALUES(17,1,'2027-01-02 05:08:19.473136','root','setting investigation.budget_minutes',NULL,'5');
INSERT INTO "audit" VALUES(18,1,'2027-01-02 05:08:19.473136','root','setting investigation.enabled',NULL,'true');
INSERT INTO "audit" VALUES(19,1,'2027-01-02 05:08:19.473136','root','setting investigation.queries',NULL,'40');
INSERT INTO "audit" VALUES(20,1,'2027-01-02 05:08:19.473136','root','setting investigation.seconds',NULL,'30');
INSERT INTO "audit" VALUES(21,1,'2027-01-02 05:08:19.473136','root','setting monitoring.budget_gigabytes',NULL,'10');
INSERT INTO "audit" VALUES(22,1,'2027-01-02 05:08:19.473136','root','setting monitoring.budget_minutes',NULL,'5');
INSERT INTO "audit" VALUES(23,1,'2027-01-02 05:08:19.473136','root','setting monitoring.business_after_build',NULL,'false');
INSERT INTO "audit" VALUES(24,1,'2027-01-02 05:08:19.473136','root','setting monitoring.defaults',NULL,'{}');
INSERT INTO "audit" VALUES(25,1,'2027-01-02 05:08:19.473136','root','setting monitoring.max_gigabytes',NULL,'100');
INSERT INTO "audit" VALUES(26,1,'2027-01-02 05:08:19.473136','root','setting monitoring.min_interval_minutes',NULL,'0');
INSERT INTO "audit" VALUES(27,1,'2027-01-02 05:08:19.473136','root','setting monitoring.sources',NULL,'false');
INSERT INTO "audit" VALUES(28,1,'2027-01-02 05:08:19.473136','root','setting monitoring.threads',NULL,'4');
INSERT INTO "audit" VALUES(29,1,'2027-01-02 05:08:19.473136','root','setting monitoring.timeout_seconds',NULL,'300');
INSERT INTO "audit" VALUES(30,1,'2027-01-02 05:08:19.473136','root','setting monitors',NULL,'[]');
INSERT INTO "audit" VALUES(31,1,'2027-01-02 05:08:19.473136','root','setting personal_columns',NULL,'{}');
INSERT INTO "audit" VALUES(32,1,'2027-01-02 05:08:19.473136','root','setting personal_tags',NULL,'["pii", "personal", "personal_data"]');
INSERT INTO "audit" VALUES(33,1,'2027-01-02 05:08:19.473136','root','setting pipeline',NULL,'[]');
INSERT INTO "audit" VALUES(34,1,'2027-01-02 05:08:19.473136','root','setting retention_days',NULL,'36500');
INSERT INTO "audit" VALUES(35,1,'2027-01-02 05:08:19.473136','root','setting sample_rows',NULL,'5');
INSERT INTO "audit" VALUES(36,1,'2027-01-02 05:08:19.473136','root','setting warehouse_mapping',NULL,'{}');
INSERT INTO "audit" VALUES(37,2,'2027-01-02 05:08:20.786549','root','setting alerts.digest',NULL,'{}');
INSERT INTO "audit" VALUES(38,2,'2027-01-02 05:08:20.786549','root','setting alerts.disable',NULL,'[]');
INSERT INTO "audit" VALUES(39,2,'2027-01-02 05:08:20.786549','root','setting alerts.enable',NULL,'[]');
INSERT INTO "audit" VALUES(40,2,'2027-01-02 05:08:20.786549','root','setting alerts.mute',NULL,'[]');
INSERT INTO "audit" VALUES(41,2,'2027-01-02 05:08:20.786549','root','setting alerts.remind_hours',NULL,'0');
INSERT INTO "audit" VALUES(42,2,'2027-01-02 05:08:20.786549','root','setting alerts.routes',NULL,'[]');
INSERT INTO "audit" VALUES(43,2,'2027-01-02 05:08:20.786549','root','setting alerts.send_seconds',NULL,'15');
INSERT INTO "audit" VALUES(44,2,'2027-01-02 05:08:20.786549','root','setting alerts.tests',NULL,'true');
INSERT INTO "audit" VALUES(45,2,'2027-01-02 05:08:20.786549','root','setting alerts.wait_minutes',NULL,'10');
INSERT INTO "audit" VALUES(46,2,'2027-01-02 05:08:20.786549','root','setting elementary.disable_model_alerts',NULL,'false');
INSERT INTO "audit" VALUES(47,2,'2027-01-02 05:08:20.786549','root','setting elementary.disable_skipped_model_alerts',NULL,'true');
INSERT INTO "audit" VALUES(48,2,'2027-01-02 05:08:20.786549','root','setting elementary.disable_skipped_test_alerts',NULL,'true');
INSERT INTO "audit" VALUES(49,2,'2027-01-02 05:08:20.786549','root','setting elementary.disable_source_freshness_alerts',NULL,'false');
INSERT INTO "audit" VALUES(50,2,'2027-01-02 05:08:20.786549','root','setting elementary.disable_test_alerts',NULL,'false');
INSERT INTO "audit" VALUES(51,2,'2027-01-02 05:08:20.786549','root','setting elementary.disable_warn_alerts',NULL,'false');
INSERT INTO "audit" VALUES(52,2,'2027-01-02 05:08:20.786549','root','setting investigation.budget_gigabytes',NULL,'10');
INSERT INTO "audit" VALUES(53,2,'2027-01-02 05:08:20.786549','root','setting investigation.budget_minutes',NULL,'5');
INSERT INTO "audit" VALUES(54,2,'2027-01-02 05:08:20.786549','root','setting investigation.enabled',NULL,'true');
INSERT INTO "audit" VALUES(55,2,'2027-01-02 05:08:20.786549','root','setting investigation.queries',NULL,'40');
INSERT INTO "audit" VALUES(56,2,'2027-01-02 05:08:20.786549','root','setting investigation.seconds',NULL,'30');
INSERT INTO "audit" VALUES(57,2,'2027-01-02 05:08:20.786549','root','setting monitoring.budget_gigabytes',NULL,'10');
INSERT INTO "audit" VALUES(58,2,'2027-01-02 05:08:20.786549','root','setting monitoring.budget_minutes',NULL,'5');
INSERT INTO "audit" VALUES(59,2,'2027-01-02 05:08:20.786549','root','setting monitoring.business_after_build',NULL,'false');
INSERT INTO "audit" VALUES(60,2,'2027-01-02 05:08:20.786549','root','setting monitoring.defaults',NULL,'{}');
INSERT INTO "audit" VALUES(61,2,'2027-01-02 05:08:20.786549','root','setting monitoring.max_gigabytes',NULL,'100');
INSERT INTO "audit" VALUES(62,2,'2027-01-02 05:08:20.786549','root','setting monitoring.min_interval_minutes',NULL,'0');
INSERT INTO "audit" VALUES(63,2,'2027-01-02 05:08:20.786549','root','setting monitoring.sources',NULL,'false');
INSERT INTO "audit" VALUES(64,2,'2027-01-02 05:08:20.786549','root','setting monitoring.threads',NULL,'4');
INSERT INTO "audit" VALUES(65,2,'2027-01-02 05:08:20.786549','root','setting monitoring.timeout_seconds',NULL,'300');
INSERT INTO "audit" VALUES(66,2,'2027-01-02 05:08:20.786549','root','setting monitors',NULL,'[]');
INSERT INTO "audit" VALUES(67,2,'2027-01-02 05:08:20.786549','root','setting personal_columns',NULL,'{}');
INSERT INTO "audit" VALUES(68,2,'2027-01-02 05:08:20.786549','root','setting personal_tags',NULL,'["pii", "personal", "personal_data"]');
INSERT INTO "audit" VALUES(69,2,'2027-01-02 05:08:20.786549','root','setting pipeline',NULL,'[]');
INSERT INTO "audit" VALUES(70,2,'2027-01-02 05:08:20.786549','root','setting retention_days',NULL,'36500');
INSERT INTO "audit" VALUES(71,2,'2027-01-02 05:08:20.786549','root','setting sample_rows',NULL,'5');
INSERT INTO "audit" VALUES(72,2,'2027-01-02 05:08:20.786549','root','setting warehouse_mapping',NULL,'{}');
CREATE TABLE booleans (
	value BOOLEAN NOT NULL, 
	CONSTRAINT pk_booleans PRIMARY KEY (value)
);
INSERT INTO "booleans" VALUES(0);
INSERT INTO "booleans" VALUES(1);
CREATE TABLE catalog_tables (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	unique_id TEXT NOT NULL, 
	generated_at DATETIME NOT NULL, 
	"database" TEXT, 
	schema TEXT, 
	name TEXT, 
	table_type TEXT, 
	columns TEXT NOT NULL, 
	CONSTRAINT pk_catalog_tables PRIMARY KEY (id), 
	CONSTRAINT fk_catalog_tables_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id)
);
CREATE TABLE changes (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	invocation_key INTEGER NOT NULL, 
	node_id INTEGER, 
	kind TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	old_definition_id INTEGER, 
	new_definition_id INTEGER, 
	old_compiled_id INTEGER, 
	new_compiled_id INTEGER, 
	old_value TEXT, 
	new_value TEXT, git_commit TEXT, 
	CONSTRAINT pk_changes PRIMARY KEY (id), 
	CONSTRAINT fk_changes_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id), 
	CONSTRAINT fk_changes_invocation_key FOREIGN KEY(invocation_key) REFERENCES invocations (id), 
	CONSTRAINT fk_changes_node_id FOREIGN KEY(node_id) REFERENCES nodes (id), 
	CONSTRAINT fk_changes_old_definition_id FOREIGN KEY(old_definition_id) REFERENCES definitions (id), 
	CONSTRAINT fk_changes_new_definition_id FOREIGN KEY(new_definition_id) REFERENCES definitions (id), 
	CONSTRAINT fk_changes_old_compiled_id FOREIGN KEY(old_compiled_id) REFERENCES compiled_code (id), 
	CONSTRAINT fk_changes_new_compiled_id FOREIGN KEY(new_compiled_id) REFERENCES compiled_code (id)
);
INSERT INTO "changes" VALUES(1,1,11,1,'code','2026-03-02 08:00:02.000000',3,9,1,3,NULL,NULL,NULL);
CREATE TABLE checks (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	resource_id INTEGER NOT NULL, 
	node_id INTEGER, 
	latest_result_id INTEGER, 
	latest_outcome TEXT, 
	latest_at DATETIME, 
	decided_at DATETIME, 
	passed_at DATETIME, metric TEXT, options TEXT, 
	CONSTRAINT pk_checks PRIMARY KEY (id), 
	CONSTRAINT fk_checks_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id), 
	CONSTRAINT fk_checks_resource_id FOREIGN KEY(resource_id) REFERENCES resources (id), 
	CONSTRAINT fk_checks_node_id FOREIGN KEY(node_id) REFERENCES nodes (id)
);
INSERT INTO "checks" VALUES(1,1,'run',1,1,17,'pass','2026-03-02 08:00:02.000000','2026-03-02 08:00:02.000000','2026-03-02 08:00:02.000000',NULL,NULL);
INSERT INTO "checks" VALUES(2,1,'test',3,2,2,'fail','2026-02-21 02:00:00.000000','2026-02-21 02:00:00.000000',NULL,NULL,NULL);
INSERT INTO "checks" VALUES(3,1,'metric',1,NULL,NULL,'pass','2026-03-02 08:00:02.000000','2026-03-02 08:00:02.000000','2026-03-02 08:00:02.000000','execution_time',NULL);
INSERT INTO "checks" VALUES(4,1,'metric',3,NULL,NULL,NULL,NULL,NULL,NULL,'job_duration',NULL);
INSERT INTO "checks" VALUES(5,1,'run',4,3,18,'pass','2026-03-02 08:00:02.000000','2026-03-02 08:00:02.000000','2026-03-02 08:00:02.000000',NULL,NULL);
INSERT INTO "checks" VALUES(6,1,'test',4,7,19,'pass','2026-03-02 08:00:02.000000','2026-03-02 08:00:02.000000','2026-03-02 08:00:02.000000',NULL,NULL);
INSERT INTO "checks" VALUES(7,1,'test',1,6,20,'fail','2026-03-02 08:00:02.000000','2026-03-02 08:00:02.000000','2026-03-02 06:00:02.000000',NULL,NULL);
INSERT INTO "checks" VALUES(8,1,'job',7,NULL,14,'pass','2026-03-02 06:00:03.000000','2026-03-02 06:00:03.000000','2026-03-02 06:00:03.000000',NULL,NULL);
INSERT INTO "checks" VALUES(9,1,'metric',1,NULL,NULL,'learning','2026-03-02 08:00:03.000000','2026-03-02 08:00:03.000000',NULL,'freshness',NULL);
INSERT INTO "checks" VALUES(10,1,'metric',4,NULL,NULL,'learning','2026-03-02 08:00:03.000000','2026-03-02 08:00:03.000000',NULL,'freshness',NULL);
INSERT INTO "checks" VALUES(11,1,'metric',4,NULL,NULL,'learning','2026-03-02 08:00:02.000000','2026-03-02 08:00:02.000000',NULL,'execution_time',NULL);
INSERT INTO "checks" VALUES(12,1,'metric',7,NULL,NULL,'learning','2026-03-02 06:00:03.000000','2026-03-02 06:00:03.000000',NULL,'job_duration',NULL);
INSERT INTO "checks" VALUES(13,1,'metric',7,NULL,NULL,'learning','2026-03-02 07:00:00.000000','2026-03-02 07:00:00.000000',NULL,'job_lateness',NULL);
INSERT INTO "checks" VALUES(14,1,'monitor',6,NULL,16,'fail','2026-03-02 07:00:00.000000','2026-03-02 07:00:00.000000',NULL,NULL,NULL);
INSERT INTO "checks" VALUES(15,1,'monitor',6,NULL,15,'pass','2026-03-02 07:00:00.000000','2026-03-02 07:00:00.000000','2026-03-02 07:00:00.000000',NULL,NULL);
INSERT INTO "checks" VALUES(16,1,'job',15,NULL,21,'pass','2026-03-02 08:00:03.000000','2026-03-02 08:00:03.000000','2026-03-02 08:00:03.000000',NULL,NULL);
INSERT INTO "checks" VALUES(17,1,'metric',15,NULL,NULL,'learning','2026-03-02 08:00:03.000000','2026-03-02 08:00:03.000000',NULL,'job_duration',NULL);
INSERT INTO "checks" VALUES(18,1,'metric',15,NULL,NULL,'learning','2026-03-02 08:00:03.000000','2026-03-02 08:00:03.000000',NULL,'job_lateness',NULL);
INSERT INTO "checks" VALUES(19,2,'run',16,8,22,'pass','2026-03-02 09:00:02.000000','2026-03-02 09:00:02.000000','2026-03-02 09:00:02.000000',NULL,NULL);
INSERT INTO "checks" VALUES(20,2,'job',17,NULL,23,'pass','2026-03-02 09:00:03.000000','2026-03-02 09:00:03.000000','2026-03-02 09:00:03.000000',NULL,NULL);
INSERT INTO "checks" VALUES(21,2,'metric',16,NULL,NULL,'learning','2026-03-02 09:00:03.000000','2026-03-02 09:00:03.000000',NULL,'freshness',NULL);
INSERT INTO "checks" VALUES(22,2,'metric',16,NULL,NULL,'learning','2026-03-02 09:00:02.000000','2026-03-02 09:00:02.000000',NULL,'execution_time',NULL);
INSERT INTO "checks" VALUES(23,2,'metric',17,NULL,NULL,'learning','2026-03-02 09:00:03.000000','2026-03-02 09:00:03.000000',NULL,'job_duration',NULL);
INSERT INTO "checks" VALUES(24,2,'metric',17,NULL,NULL,'learning','2026-03-02 09:00:03.000000','2026-03-02 09:00:03.000000',NULL,'job_lateness',NULL);
CREATE TABLE chores (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	invocation_id TEXT NOT NULL, 
	claimed_until DATETIME, 
	finished_at DATETIME, 
	error TEXT, 
	CONSTRAINT pk_chores PRIMARY KEY (id), 
	CONSTRAINT fk_chores_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id)
);
INSERT INTO "chores" VALUES(1,1,'checks','caf3ef9a-b1cb-4301-9c95-69b038e2ee21',NULL,NULL,NULL);
INSERT INTO "chores" VALUES(2,1,'checks','caf3ef9a-b1cb-4301-9c95-69b038e2ee21',NULL,NULL,NULL);
CREATE TABLE compiled_code (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	code TEXT NOT NULL, vetted BOOLEAN, 
	CONSTRAINT pk_compiled_code PRIMARY KEY (id), 
	CONSTRAINT fk_compiled_code_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id)
);
INSERT INTO "compiled_code" VALUES(1,1,'bfd61ad2f05f4f9cc0a320916bcfe7ec','select * from "db"."raw"."raw_orders"',1);
INSERT INTO "compiled_code" VALUES(2,1,'76afe46df7e8b2adf0d71dc6f4115007','select count(*) as n from "db"."raw"."orders"',1);
INSERT INTO "compiled_code" VALUES(3,1,'5a9c38bb1d14cb7ccfca9bf45f6f451c','select distinct * from "db"."raw"."raw_orders"',1);
INSERT INTO "compiled_code" VALUES(4,2,'e7f0d22df96e3672c2afaa3bc96c6da2','select 1 as id -- elsewhere',1);
CREATE TABLE cursors (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	CONSTRAINT pk_cursors PRIMARY KEY (id)
);
INSERT INTO "cursors" VALUES(1,'elementary:1:warehouse.raw','{"days": {"data_monitoring_metrics": {}, "schema_columns_snapshot": {}}, "finished": {"dbt_invocations": 8, "dbt_run_results": 8, "elementary_test_results": 1, "test_result_rows": 1}}');
INSERT INTO "cursors" VALUES(2,'personal:1','{"rules": "781c0dff9dcb3d161d846173c467a7fd", "marks": []}');
INSERT INTO "cursors" VALUES(3,'budget:investigation:1','{"2026-03-02": {"queries": 2, "seconds": 0.004826181000680663}}');
INSERT INTO "cursors" VALUES(4,'dbt-cloud account 70403100000001','{"jobs": {"31": {"project_id": 11, "look_from": "2026-03-02T08:00:04Z", "scopes": [["cloud", "production"]], "cron_since": "2020-01-01T00:00:00Z", "heard_at": "2027-01-02T05:08:20.758126Z", "polled_at": "2027-01-02T05:08:20.758126Z"}}, "projects": {"11": "cloud"}, "environments": {"11": {"21": "Production"}}, "manifests": {"cloud/production": {"made_from": "d3b52013a453de17c4d03b3fbfc7e8d8", "at": "2026-03-02T09:00:04Z"}}, "paused_until": null}');
INSERT INTO "cursors" VALUES(5,'personal:2','{"rules": "781c0dff9dcb3d161d846173c467a7fd", "marks": []}');
CREATE TABLE definition_columns (
	id INTEGER NOT NULL, 
	definition_id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	data_type TEXT, 
	description TEXT, 
	tags TEXT NOT NULL, 
	meta TEXT NOT NULL, 
	quoted BOOLEAN NOT NULL, 
	CONSTRAINT pk_definition_columns PRIMARY KEY (id), 
	CONSTRAINT fk_definition_columns_definition_id FOREIGN KEY(definition_id) REFERENCES definitions (id)
);
INSERT INTO "definition_columns" VALUES(1,5,'id',NULL,NULL,'[]','{}',0);
INSERT INTO "definition_columns" VALUES(2,5,'status',NULL,NULL,'[]','{}',0);
CREATE TABLE definitions (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	first_seen_at DATETIME NOT NULL, 
	unique_id TEXT NOT NULL, 
	type TEXT NOT NULL, 
	name TEXT NOT NULL, 
	tags TEXT, 
	owners TEXT, 
	parents TEXT, 
	subject_owners TEXT, 
	parent_tags TEXT, 
	all_tags TEXT, 
	package TEXT, 
	path TEXT, 
	original_path TEXT, 
	patch_path TEXT, 
	description TEXT, 
	label TEXT, 
	group_name TEXT, 
	language TEXT, 
	checksum TEXT, 
	"database" TEXT, 
	schema TEXT, 
	table_name TEXT, 
	relation_name TEXT, 
	alias TEXT, 
	materialization TEXT, 
	unique_key TEXT, 
	incremental_strategy TEXT, 
	access TEXT, 
	version TEXT, 
	deprecation_date TEXT, 
	subject TEXT, 
	column_name TEXT, 
	generic_name TEXT, 
	namespace TEXT, 
	short_name TEXT, 
	severity TEXT, 
	warn_if TEXT, 
	error_if TEXT, 
	quality_dimension TEXT, 
	source_name TEXT, 
	source_description TEXT, 
	loaded_at_field TEXT, 
	freshness_filter TEXT, 
	subtype TEXT, 
	maturity TEXT, 
	url TEXT, 
	owner_name TEXT, 
	owner_email TEXT, 
	metric_model TEXT, 
	metric_time_column TEXT, 
	meta TEXT, 
	config TEXT, 
	arguments TEXT, 
	warn_after TEXT, 
	error_after TEXT, 
	metric_filters TEXT, 
	metric_grains TEXT, 
	metric_dimensions TEXT, 
	code TEXT, unvetted BOOLEAN, loader TEXT, 
	CONSTRAINT pk_definitions PRIMARY KEY (id), 
	CONSTRAINT fk_definitions_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id)
);
INSERT INTO "definitions" VALUES(1,1,'5337f9bd22f580c3e1de4afbfba4df02','2027-01-02 05:08:19.168276','model.shop.orders','model','orders','[]','[]','[]','[]','[]','[]','shop',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'warehouse','raw','orders',NULL,'orders','table',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}','{}','{}',NULL,NULL,NULL,NULL,NULL,NULL,0,NULL);
INSERT INTO "definitions" VALUES(2,1,'894064d91ac9c3d9ec00f8aa55c68393','2026-02-21 02:00:00.000000','test.shop.odd','test','odd','[]','[]','[]','[]','[]','[]',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'odd','elementary',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}','{}','{}',NULL,NULL,NULL,NULL,NULL,NULL,0,NULL);
INSERT INTO "definitions" VALUES(3,1,'53eb1d4845b2c696aa3bf26bdb825cba','2026-03-02 06:00:00.000000','model.shop.orders','model','orders','[]','["sales@example.com"]','["source.shop.raw.raw_orders"]','[]','[]','[]','shop',NULL,'models/orders.sql',NULL,NULL,NULL,NULL,NULL,'f3fadad0932becb13176a16100e18f634a9818b871ab1267d329d68e50146111','db','raw','orders','"db"."raw"."orders"','orders','table',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{"owner": "sales@example.com"}','{"materialized": "table"}','{}',NULL,NULL,NULL,NULL,NULL,'select * from {{ ref(''raw_orders'') }}',0,NULL);
INSERT INTO "definitions" VALUES(4,1,'52808aeb41c9df99180f5aa0573efdfe','2026-03-02 06:00:00.000000','model.shop.revenue','model','revenue','[]','[]','["model.shop.orders"]','[]','[]','[]','shop',NULL,'models/revenue.sql',NULL,NULL,NULL,NULL,NULL,'ad450cc4da894ea0d241dbca0c4e237d220d1fac40140fa2663aec69ed11a48f','db','raw','revenue','"db"."raw"."revenue"','revenue','table',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}','{"materialized": "table"}','{}',NULL,NULL,NULL,NULL,NULL,'select count(*) as n from {{ ref(''orders'') }}',0,NULL);
INSERT INTO "definitions" VALUES(5,1,'d34b6d206a0ad71656c2de8c53364581','2026-03-02 06:00:00.000000','source.shop.raw.raw_orders','source','raw_orders','[]','[]','[]','[]','[]','[]','shop',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'db','raw','raw_orders','"db"."raw"."raw_orders"',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'raw',NULL,'loaded_at',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}','{}','{}','{"count": 1, "period": "day"}','{"count": 2, "period": "day"}',NULL,NULL,NULL,NULL,0,NULL);
INSERT INTO "definitions" VALUES(6,1,'6b4df7d49b4042e3b644451513384ba4','2026-03-02 06:00:00.000000','source.shop.raw.events','source','events','[]','[]','[]','[]','[]','[]','shop',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'warehouse','raw','events','"warehouse"."raw"."events"',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'raw',NULL,'loaded_at',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{"riverhead": {"time_column": "created_at", "monitors": ["volume", "schema"]}}','{}','{}','{"count": 1, "period": "day"}','{"count": 2, "period": "day"}',NULL,NULL,NULL,NULL,0,NULL);
INSERT INTO "definitions" VALUES(7,1,'f59393013cc09f1012524b884191e554','2026-03-02 06:00:00.000000','test.shop.unique_orders_id.dbc9e29c30','test','unique_orders_id','[]','["sales@example.com"]','["model.shop.orders"]','["sales@example.com"]','[]','[]','shop',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'db','raw','orders',NULL,NULL,'test',NULL,NULL,NULL,NULL,NULL,'model.shop.orders','id','unique',NULL,'unique','ERROR',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}','{"severity": "ERROR", "materialized": "test"}','{"column_name": "id", "model": "{{ get_where_subquery(ref(''orders'')) }}"}',NULL,NULL,NULL,NULL,NULL,NULL,0,NULL);
INSERT INTO "definitions" VALUES(8,1,'83036f083aa3eb993d61b581e7c177af','2026-03-02 06:00:00.000000','test.shop.not_null_revenue_n.191c8930cf','test','not_null_revenue_n','[]','[]','["model.shop.revenue"]','[]','[]','[]','shop',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'db','raw','revenue',NULL,NULL,'test',NULL,NULL,NULL,NULL,NULL,'model.shop.revenue','n','not_null',NULL,'not_null','ERROR',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}','{"severity": "ERROR", "materialized": "test"}','{"column_name": "n", "model": "{{ get_where_subquery(ref(''revenue'')) }}"}',NULL,NULL,NULL,NULL,NULL,NULL,0,NULL);
INSERT INTO "definitions" VALUES(9,1,'66398a0f185773d845605d8332c510b6','2026-03-02 08:00:00.000000','model.shop.orders','model','orders','[]','["sales@example.com"]','["source.shop.raw.raw_orders"]','[]','[]','[]','shop',NULL,'models/orders.sql',NULL,NULL,NULL,NULL,NULL,'7c1b77298cba9aafcdd3c6deeec17d6e1b5439e849aba6916950d25629df3cc4','db','raw','orders','"db"."raw"."orders"','orders','table',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{"owner": "sales@example.com"}','{"materialized": "table"}','{}',NULL,NULL,NULL,NULL,NULL,'select distinct * from {{ ref(''raw_orders'') }}',0,NULL);
INSERT INTO "definitions" VALUES(10,2,'d11902b15ca8da3f361dc64cb5068fa8','2026-03-02 09:00:00.000000','model.shop.elsewhere','model','elsewhere','[]','[]','[]','[]','[]','[]','shop',NULL,'models/elsewhere.sql',NULL,NULL,NULL,NULL,NULL,'28288ce8be2fcdfa207452ebe4ada632653921785ce79a1c55e3040015460c0f','db','raw','elsewhere','"db"."raw"."elsewhere"','elsewhere','table',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}','{"materialized": "table"}','{}',NULL,NULL,NULL,NULL,NULL,'select 1 as id -- elsewhere',0,NULL);
CREATE TABLE deliveries (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	audience_id INTEGER, 
	delivery_id TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	room TEXT NOT NULL, 
	message TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	state TEXT NOT NULL, 
	attempts INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	next_try_at DATETIME NOT NULL, 
	tried_at DATETIME, 
	paused_until DATETIME, 
	claimed_until DATETIME, 
	sender TEXT, 
	error TEXT, 
	CONSTRAINT pk_deliveries PRIMARY KEY (id), 
	CONSTRAINT fk_deliveries_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id), 
	CONSTRAINT fk_deliveries_audience_id FOREIGN KEY(audience_id) REFERENCES audiences (id)
);
INSERT INTO "deliveries" VALUES(1,1,1,'67b4bb04-dd5a-4807-9c07-d9d731fc4b73','hook','','{"event": "opened", "title": "raw.events is stale (confirmed)", "place": "Normal · shop/default · incident 1", "at": "2027-01-02T05:08:20.968364Z", "parts": [{"heading": "", "text": "No rows have been loaded since 2026-03-01 00:00 UTC.", "is_code": false}, {"heading": "Failing since 2026-03-02 07:00 UTC", "text": "• raw.events.volume: rows on 2026-03-01: 0 is far below the expected 32 to 48.", "is_code": false}, {"heading": "After the fix, run", "text": "riverhead run -- dbt build --select source:raw.events+ --target prod && riverhead monitor --select ''id = \"source.shop.raw.events\"'' --target prod", "is_code": true}], "severity": "normal", "root": "source.shop.raw.events", "mentions": [], "link": null, "link_label": "", "data": {"incident": {"id": "1", "project": "shop", "environment": "default", "status": "open", "severity": "normal", "title": "raw.events is stale", "root": "source.shop.raw.events", "confidence": "high", "reasons": ["No rows have been loaded since 2026-03-01 00:00 UTC."], "waiting_for": null, "opened_at": "2026-03-02T07:00:00Z", "updated_at": "2026-03-02T07:00:00Z", "resolved_at": null, "resolution": null, "merged_into": null, "assignee": null, "ticket_id": null, "ticket_url": null, "findings": [{"check": "monitor.source.shop.raw.events.volume", "kind": "monitor", "resource": "source.shop.raw.events", "active": true, "name": "raw.events.volume", "outcome": "fail", "since": "2026-03-02T07:00:00Z", "last_seen_at": "2026-03-02T07:00:00Z", "ended_at": null, "ending": null, "owners": [], "message": "rows on 2026-03-01: 0 is far below the expected 32 to 48.", "failed_batches": [], "recovery": null, "ended_by": null}], "confirmed": true}, "investigation": {"state": "confirmed", "reason": "No rows have been loaded since 2026-03-01 00:00 UTC.", "at": "2026-03-02T07:00:00Z", "onset": "2026-03-02T07:00:00Z", "origin": "source.shop.raw.events", "trouble": "no_load", "column": null, "segment": [], "bad_share": null, "good_share": null, "since": "2026-03-01T00:00:00Z", "bad_rows": 42, "trail": ["source.shop.raw.events"], "steps": [{"resource": "source.shop.raw.events", "sql": "SELECT rh_period, COUNT(*), SUM(rh_bad)\nFROM (\n  SELECT \"id\", \"created_at\", \"amount\", \"status\", LEAST(FLOOR((EPOCH(\"created_at\") - 1772323200) / 86400.0), 0) AS rh_period, 0 AS rh_bad\n  FROM \"warehouse\".\"raw\".\"events\" AS t\n  WHERE \"created_at\" >= CAST(''2026-02-08 00:00:00'' AS TIMESTAMP) AND \"created_at\" < CAST(''2026-03-02 00:00:00'' AS TIMESTAMP)\n) AS rh_rows\nGROUP BY rh_period", "answer": "The load has 0 rows, where 42 are usual.", "bad_rows": null}], "query": "SELECT CAST(\"created_at\" AS DATE) AS row_date, COUNT(*) AS row_count\nFROM \"warehouse\".\"raw\".\"events\" AS t\nWHERE \"created_at\" >= CAST(''2026-02-08 00:00:00'' AS TIMESTAMP) AND \"created_at\" < CAST(''2026-03-02 00:00:00'' AS TIMESTAMP)\nGROUP BY 1\nORDER BY 1", "cleared": [], "queries": 2, "seconds": 0.01}, "url": null}}','this is the first alert for the incident; no routes are set, so every channel gets every alert','sent',1,'2027-01-02 05:08:20.968364','2027-01-02 05:08:20.968364','2027-01-02 05:08:21.055706',NULL,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES(2,1,2,'f86c175f-f795-424c-8ee5-e7d35e8557ec','hook','','{"event": "opened", "title": "Checks fail after a change to orders", "place": "Normal · shop/default · incident 2", "at": "2027-01-02T05:08:20.968364Z", "parts": [{"heading": "", "text": "The code of orders changed: the grouping.\nThis check last passed before that change.\nunique_orders_id failed on orders itself.", "is_code": false}, {"heading": "Changes just before the failure", "text": "model orders was edited", "is_code": false}, {"heading": "Failing since 2026-03-02 08:00 UTC", "text": "• unique_orders_id: Got 3 results", "is_code": false}, {"heading": "Impact", "text": "1 downstream resource: revenue", "is_code": false}, {"heading": "Owners", "text": "sales@example.com", "is_code": false}, {"heading": "After the fix, run", "text": "riverhead run -- dbt build --select orders+ --target prod", "is_code": true}], "severity": "normal", "root": "model.shop.orders", "mentions": ["sales@example.com"], "link": null, "link_label": "", "data": {"incident": {"id": "2", "project": "shop", "environment": "default", "status": "open", "severity": "normal", "title": "Checks fail after a change to orders", "root": "model.shop.orders", "confidence": "high", "reasons": ["The code of orders changed: the grouping.", "This check last passed before that change.", "unique_orders_id failed on orders itself."], "waiting_for": null, "opened_at": "2026-03-02T08:00:02Z", "updated_at": "2026-03-02T08:00:03Z", "resolved_at": null, "resolution": null, "merged_into": null, "assignee": null, "ticket_id": null, "ticket_url": null, "findings": [{"check": "test.shop.unique_orders_id.dbc9e29c30", "kind": "test", "resource": "model.shop.orders", "active": true, "name": "unique_orders_id", "outcome": "fail", "since": "2026-03-02T08:00:02Z", "last_seen_at": "2026-03-02T08:00:02Z", "ended_at": null, "ending": null, "owners": ["sales@example.com"], "message": "Got 3 results", "failed_batches": [], "recovery": null, "ended_by": null}], "confirmed": false}, "investigation": null, "url": null}}','this is the first alert for the incident; no routes are set, so every channel gets every alert','sent',1,'2027-01-02 05:08:20.968364','2027-01-02 05:08:20.968364','2027-01-02 05:08:21.060937',NULL,NULL,NULL,NULL);
CREATE TABLE edges (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	upstream INTEGER NOT NULL, 
	downstream INTEGER NOT NULL, 
	CONSTRAINT pk_edges PRIMARY KEY (id), 
	CONSTRAINT fk_edges_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id)
);
INSERT INTO "edges" VALUES(1,1,'table',8,9);
INSERT INTO "edges" VALUES(2,1,'table',10,8);
INSERT INTO "edges" VALUES(3,1,'column',12,-1093237955119832846);
INSERT INTO "edges" VALUES(4,1,'column',13,-160839054077224715);
CREATE TABLE findings (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	check_id INTEGER NOT NULL, 
	outcome TEXT NOT NULL, 
	started_at DATETIME NOT NULL, 
	first_result_id INTEGER NOT NULL, 
	last_result_id INTEGER NOT NULL, 
	failed_batches TEXT NOT NULL, 
	ended_at DATETIME, 
	ending TEXT, 
	passed_at DATETIME, 
	worsened_at DATETIME, 
	previous_bad_at DATETIME, 
	error_signature TEXT NOT NULL, 
	incident_id INTEGER, 
	pinned BOOLEAN NOT NULL, 
	diagnosed BOOLEAN NOT NULL, 
	good_at DATETIME, 
	apart_since DATETIME, 
	suspects TEXT, recovery TEXT, investigation TEXT, 
	CONSTRAINT pk_findings PRIMARY KEY (id), 
	CONSTRAINT fk_findings_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id), 
	CONSTRAINT fk_findings_check_id FOREIGN KEY(check_id) REFERENCES checks (id), 
	CONSTRAINT fk_findings_first_result_id FOREIGN KEY(first_result_id) REFERENCES results (id), 
	CONSTRAINT fk_findings_last_result_id FOREIGN KEY(last_result_id) REFERENCES results (id), 
	CONSTRAINT fk_findings_incident_id FOREIGN KEY(incident_id) REFERENCES incidents (id)
);
INSERT INTO "findings" VALUES(1,1,14,'fail','2026-03-02 07:00:00.000000',16,16,'[]',NULL,NULL,NULL,'2026-03-02 07:00:00.000000',NULL,'',1,0,1,NULL,NULL,'[{"node": "source.shop.raw.events", "aspect": "missing_rows", "detail": "", "prior": 2.5, "link": 0.0}, {"node": "source.shop.raw.events", "aspect": "load", "detail": "", "prior": 3.0, "link": 0.5}, {"node": "source.shop.raw.events", "aspect": "check", "detail": "1", "prior": 3.01, "link": 0.5}, {"node": "source.shop.raw.events", "aspect": "failed_build", "detail": "", "prior": 3.0, "link": 1.25, "via": "a table that was not rebuilt"}]',NULL,'{"state": "confirmed", "reason": "No rows have been loaded since 2026-03-01 00:00 UTC.", "at": "2026-03-02T07:00:00Z", "onset": "2026-03-02T07:00:00Z", "origin": "source.shop.raw.events", "trouble": "no_load", "column": null, "segment": [], "bad_share": null, "good_share": null, "since": "2026-03-01T00:00:00Z", "bad_rows": 42, "trail": ["source.shop.raw.events"], "steps": [{"resource": "source.shop.raw.events", "sql": "SELECT rh_period, COUNT(*), SUM(rh_bad)\nFROM (\n  SELECT \"id\", \"created_at\", \"amount\", \"status\", LEAST(FLOOR((EPOCH(\"created_at\") - 1772323200) / 86400.0), 0) AS rh_period, 0 AS rh_bad\n  FROM \"warehouse\".\"raw\".\"events\" AS t\n  WHERE \"created_at\" >= CAST(''2026-02-08 00:00:00'' AS TIMESTAMP) AND \"created_at\" < CAST(''2026-03-02 00:00:00'' AS TIMESTAMP)\n) AS rh_rows\nGROUP BY rh_period", "answer": "The load has 0 rows, where 42 are usual.", "bad_rows": null}], "query": "SELECT CAST(\"created_at\" AS DATE) AS row_date, COUNT(*) AS row_count\nFROM \"warehouse\".\"raw\".\"events\" AS t\nWHERE \"created_at\" >= CAST(''2026-02-08 00:00:00'' AS TIMESTAMP) AND \"created_at\" < CAST(''2026-03-02 00:00:00'' AS TIMESTAMP)\nGROUP BY 1\nORDER BY 1", "cleared": [], "queries": 2, "seconds": 0.01}');
INSERT INTO "findings" VALUES(2,1,7,'fail','2026-03-02 08:00:02.000000',20,20,'[]',NULL,NULL,'2026-03-02 06:00:02.000000','2026-03-02 08:00:02.000000',NULL,'',2,0,1,'2026-03-02 06:00:02.000000',NULL,'[{"node": "model.shop.orders", "aspect": "change", "detail": "1", "prior": 0.75, "link": 0.0, "note": "The code of orders changed: the grouping."}, {"node": "model.shop.orders", "aspect": "duplicates", "detail": "", "prior": 3.0, "link": 0.0}, {"node": "model.shop.orders", "aspect": "extra_rows", "detail": "", "prior": 3.2, "link": 0.0}, {"node": "model.shop.orders", "aspect": "check", "detail": "2", "prior": 3.01, "link": 0.5}, {"node": "source.shop.raw.raw_orders", "aspect": "values", "detail": "id", "prior": 3.0, "link": 2.0, "distance": 1, "via": "a key"}]',NULL,NULL);
CREATE TABLE incidents (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	root_id INTEGER NOT NULL, 
	status TEXT NOT NULL, 
	severity TEXT NOT NULL, 
	title TEXT NOT NULL, 
	confidence TEXT NOT NULL, 
	reasons TEXT NOT NULL, 
	opened_at DATETIME NOT NULL, 
	updated_at DATETIME NOT NULL, 
	root_chosen BOOLEAN NOT NULL, 
	severity_chosen BOOLEAN NOT NULL, 
	cause_fixed_at DATETIME, 
	resolved_at DATETIME, 
	resolution TEXT, 
	assignee TEXT, 
	ticket_id TEXT, 
	ticket_url TEXT, 
	merged_into INTEGER, 
	CONSTRAINT pk_incidents PRIMARY KEY (id), 
	CONSTRAINT fk_incidents_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id), 
	CONSTRAINT fk_incidents_root_id FOREIGN KEY(root_id) REFERENCES resources (id)
);
INSERT INTO "incidents" VALUES(1,1,6,'acknowledged','normal','raw.events is stale','high','["No rows have been loaded since 2026-03-01 00:00 UTC."]','2026-03-02 07:00:00.000000','2027-01-02 05:08:21.170957',0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "incidents" VALUES(2,1,1,'open','normal','Checks fail after a change to orders','high','["The code of orders changed: the grouping.", "This check last passed before that change.", "unique_orders_id failed on orders itself."]','2026-03-02 08:00:02.000000','2026-03-02 08:00:03.000000',0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE invocations (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	job_resource_id INTEGER NOT NULL, 
	invocation_id TEXT NOT NULL, 
	digests TEXT NOT NULL, 
	started_at DATETIME NOT NULL, 
	finished_at DATETIME NOT NULL, 
	pull_request BOOLEAN NOT NULL, 
	full_refresh BOOLEAN NOT NULL, 
	trial BOOLEAN NOT NULL, 
	backfill BOOLEAN NOT NULL, 
	threads INTEGER, 
	exit_code BIGINT, 
	selected TEXT, 
	excluded TEXT, 
	vars TEXT, 
	command TEXT, 
	dbt_version TEXT, 
	selector TEXT, 
	operation TEXT, 
	target_name TEXT, 
	profile_name TEXT, 
	orchestrator TEXT, 
	job_id TEXT, 
	job_name TEXT, 
	job_run_id TEXT, 
	job_url TEXT, 
	job_run_url TEXT, 
	task TEXT, 
	attempt TEXT, 
	cause_category TEXT, 
	cause TEXT, 
	pull_request_id TEXT, 
	git_sha TEXT, 
	account_id TEXT, 
	project_id TEXT, 
	project_name TEXT, 
	env TEXT, 
	env_id TEXT, 
	dbt_user TEXT, 
	command_line TEXT, 
	error TEXT, job_run_key INTEGER, unmeasured BOOLEAN, outcomes TEXT, ends_job_run BOOLEAN, imported TEXT, revision INTEGER, 
	CONSTRAINT pk_invocations PRIMARY KEY (id), 
	CONSTRAINT fk_invocations_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id), 
	CONSTRAINT fk_invocations_job_resource_id FOREIGN KEY(job_resource_id) REFERENCES resources (id)
);
INSERT INTO "invocations" VALUES(1,1,3,'run-2026022102','{"elementary": "3"}','2026-02-21 02:00:00.000000','2026-02-21 02:00:59.000000',0,0,0,0,NULL,NULL,'[]','[]','{}','build',NULL,NULL,NULL,'prod',NULL,NULL,NULL,'old',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'shop',NULL,NULL,NULL,NULL,NULL,1,0,'{"pass": 1, "fail": 1}',NULL,'{}',3);
INSERT INTO "invocations" VALUES(2,1,3,'run-2026022202','{"elementary": "2"}','2026-02-22 02:00:00.000000','2026-02-22 02:01:01.000000',0,0,0,0,NULL,NULL,'[]','[]','{}','build',NULL,NULL,NULL,'prod',NULL,NULL,NULL,'old',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'shop',NULL,NULL,NULL,NULL,NULL,2,0,'{"pass": 1}',NULL,'{}',2);
INSERT INTO "invocations" VALUES(3,1,3,'run-2026022302','{"elementary": "2"}','2026-02-23 02:00:00.000000','2026-02-23 02:00:58.000000',0,0,0,0,NULL,NULL,'[]','[]','{}','build',NULL,NULL,NULL,'prod',NULL,NULL,NULL,'old',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'shop',NULL,NULL,NULL,NULL,NULL,3,0,'{"pass": 1}',NULL,'{}',2);
INSERT INTO "invocations" VALUES(4,1,3,'run-2026022402','{"elementary": "2"}','2026-02-24 02:00:00.000000','2026-02-24 02:01:00.000000',0,0,0,0,NULL,NULL,'[]','[]','{}','build',NULL,NULL,NULL,'prod',NULL,NULL,NULL,'old',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'shop',NULL,NULL,NULL,NULL,NULL,4,0,'{"pass": 1}',NULL,'{}',2);
INSERT INTO "invocations" VALUES(5,1,3,'run-2026022502','{"elementary": "2"}','2026-02-25 02:00:00.000000','2026-02-25 02:01:02.000000',0,0,0,0,NULL,NULL,'[]','[]','{}','build',NULL,NULL,NULL,'prod',NULL,NULL,NULL,'old',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'shop',NULL,NULL,NULL,NULL,NULL,5,0,'{"pass": 1}',NULL,'{}',2);
INSERT INTO "invocations" VALUES(6,1,3,'run-2026022602','{"elementary": "2"}','2026-02-26 02:00:00.000000','2026-02-26 02:00:59.000000',0,0,0,0,NULL,NULL,'[]','[]','{}','build',NULL,NULL,NULL,'prod',NULL,NULL,NULL,'old',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'shop',NULL,NULL,NULL,NULL,NULL,6,0,'{"pass": 1}',NULL,'{}',2);
INSERT INTO "invocations" VALUES(7,1,3,'run-2026022702','{"elementary": "2"}','2026-02-27 02:00:00.000000','2026-02-27 02:01:01.000000',0,0,0,0,NULL,NULL,'[]','[]','{}','build',NULL,NULL,NULL,'prod',NULL,NULL,NULL,'old',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'shop',NULL,NULL,NULL,NULL,NULL,7,0,'{"pass": 1}',NULL,'{}',2);
INSERT INTO "invocations" VALUES(8,1,3,'run-2026022802','{"elementary": "2"}','2026-02-28 02:00:00.000000','2026-02-28 02:00:58.000000',0,0,0,0,NULL,NULL,'[]','[]','{}','build',NULL,NULL,NULL,'prod',NULL,NULL,NULL,'old',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'shop',NULL,NULL,NULL,NULL,NULL,8,0,'{"pass": 1}',NULL,'{}',2);
INSERT INTO "invocations" VALUES(9,1,7,'e8b6d222-9289-4cc7-b6dc-5686ac90838e','{"run_results": "bc1bb0b57f4da0d386284aa8be1046b9"}','2026-03-02 06:00:00.000000','2026-03-02 06:00:03.000000',0,0,0,0,NULL,NULL,'[]','[]','{}','build','1.11.0',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,9,0,'{"pass": 4}',NULL,NULL,1);
INSERT INTO "invocations" VALUES(10,1,14,'0306faf0-ad28-4403-aebc-0f57c3a8c1f5','{}','2026-03-02 07:00:00.000000','2026-03-02 07:00:00.000000',0,0,0,0,NULL,NULL,'[]','[]','{}','monitor',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'riverhead monitor',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,'{}',NULL,NULL,2);
INSERT INTO "invocations" VALUES(11,1,15,'caf3ef9a-b1cb-4301-9c95-69b038e2ee21','{"run_results": "0c6676e941115a8967e2a962a0adb6fe"}','2026-03-02 08:00:00.000000','2026-03-02 08:00:03.000000',0,0,0,0,NULL,NULL,'[]','[]','{}','build','1.11.0',NULL,NULL,NULL,NULL,NULL,NULL,'dag','1',NULL,NULL,'orders','1',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,10,0,'{"pass": 3, "fail": 1}',1,NULL,1);
INSERT INTO "invocations" VALUES(12,2,17,'d13799a5-a78f-4522-937d-2445243dc2cf','{"run_results": "b2cda0491ac99234014bf4f76059d454"}','2026-03-02 09:00:00.000000','2026-03-02 09:00:03.000000',0,0,0,0,NULL,NULL,'[]','[]','{}','build','1.11.0',NULL,NULL,'default',NULL,'dbt_cloud','31','nightly','1001','http://127.0.0.1:37753/deploy/70403100000001/projects/11/jobs/31','http://127.0.0.1:37753/deploy/70403100000001/projects/11/runs/1001',NULL,NULL,'api','Triggered via API',NULL,'00000000000000000000000000000000000003e9','70403100000001','11',NULL,'Production','21',NULL,'dbt build',NULL,11,0,'{"pass": 1}',1,NULL,1);
CREATE TABLE job_runs (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	job_resource_id INTEGER NOT NULL, 
	outcome TEXT NOT NULL, 
	started_at DATETIME NOT NULL, 
	finished_at DATETIME NOT NULL, 
	steps INTEGER NOT NULL, 
	attempts INTEGER NOT NULL, 
	is_usual BOOLEAN NOT NULL, 
	by_hand BOOLEAN NOT NULL, 
	run_id TEXT, 
	CONSTRAINT pk_job_runs PRIMARY KEY (id), 
	CONSTRAINT fk_job_runs_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id), 
	CONSTRAINT fk_job_runs_job_resource_id FOREIGN KEY(job_resource_id) REFERENCES resources (id)
);
INSERT INTO "job_runs" VALUES(1,1,3,'fail','2026-02-21 02:00:00.000000','2026-02-21 02:00:59.000000',1,1,1,0,NULL);
INSERT INTO "job_runs" VALUES(2,1,3,'pass','2026-02-22 02:00:00.000000','2026-02-22 02:01:01.000000',1,1,1,0,NULL);
INSERT INTO "job_runs" VALUES(3,1,3,'pass','2026-02-23 02:00:00.000000','2026-02-23 02:00:58.000000',1,1,1,0,NULL);
INSERT INTO "job_runs" VALUES(4,1,3,'pass','2026-02-24 02:00:00.000000','2026-02-24 02:01:00.000000',1,1,1,0,NULL);
INSERT INTO "job_runs" VALUES(5,1,3,'pass','2026-02-25 02:00:00.000000','2026-02-25 02:01:02.000000',1,1,1,0,NULL);
INSERT INTO "job_runs" VALUES(6,1,3,'pass','2026-02-26 02:00:00.000000','2026-02-26 02:00:59.000000',1,1,1,0,NULL);
INSERT INTO "job_runs" VALUES(7,1,3,'pass','2026-02-27 02:00:00.000000','2026-02-27 02:01:01.000000',1,1,1,0,NULL);
INSERT INTO "job_runs" VALUES(8,1,3,'pass','2026-02-28 02:00:00.000000','2026-02-28 02:00:58.000000',1,1,1,0,NULL);
INSERT INTO "job_runs" VALUES(9,1,7,'pass','2026-03-02 06:00:00.000000','2026-03-02 06:00:03.000000',1,1,1,0,NULL);
INSERT INTO "job_runs" VALUES(10,1,15,'fail','2026-03-02 08:00:00.000000','2026-03-02 08:00:03.000000',1,1,1,0,'1');
INSERT INTO "job_runs" VALUES(11,2,17,'pass','2026-03-02 09:00:00.000000','2026-03-02 09:00:03.000000',1,1,1,0,'1001');
CREATE TABLE label_keys (
	id INTEGER NOT NULL, 
	purpose TEXT NOT NULL, 
	secret TEXT NOT NULL, 
	CONSTRAINT pk_label_keys PRIMARY KEY (id)
);
INSERT INTO "label_keys" VALUES(1,'segments','63450aed5ba7c2c27f172ff61cc707a6b06406692a67def3e477dff8fb5ebcdd');
CREATE TABLE meta_values (
	id INTEGER NOT NULL, 
	resource_id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	text TEXT, 
	number DOUBLE, 
	at DATETIME, 
	CONSTRAINT pk_meta_values PRIMARY KEY (id), 
	CONSTRAINT fk_meta_values_resource_id FOREIGN KEY(resource_id) REFERENCES resources (id)
);
INSERT INTO "meta_values" VALUES(1,8,'owner','sales@example.com',NULL,NULL);
INSERT INTO "meta_values" VALUES(2,11,'riverhead',NULL,NULL,NULL);
INSERT INTO "meta_values" VALUES(3,11,'riverhead.time_column','created_at',NULL,NULL);
INSERT INTO "meta_values" VALUES(4,11,'riverhead.monitors','volume',NULL,NULL);
INSERT INTO "meta_values" VALUES(5,11,'riverhead.monitors','schema',NULL,NULL);
INSERT INTO "meta_values" VALUES(6,1,'owner','sales@example.com',NULL,NULL);
INSERT INTO "meta_values" VALUES(7,6,'riverhead',NULL,NULL,NULL);
INSERT INTO "meta_values" VALUES(8,6,'riverhead.time_column','created_at',NULL,NULL);
INSERT INTO "meta_values" VALUES(9,6,'riverhead.monitors','volume',NULL,NULL);
INSERT INTO "meta_values" VALUES(10,6,'riverhead.monitors','schema',NULL,NULL);
CREATE TABLE monitors (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	check_id INTEGER NOT NULL, 
	public_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	type TEXT NOT NULL, 
	declared TEXT NOT NULL, 
	progress TEXT NOT NULL, 
	test_id INTEGER, 
	column_name TEXT, 
	removed_at DATETIME, 
	CONSTRAINT pk_monitors PRIMARY KEY (id), 
	CONSTRAINT fk_monitors_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id), 
	CONSTRAINT fk_monitors_check_id FOREIGN KEY(check_id) REFERENCES checks (id), 
	CONSTRAINT fk_monitors_test_id FOREIGN KEY(test_id) REFERENCES nodes (id)
);
INSERT INTO "monitors" VALUES(1,1,14,'monitor.source.shop.raw.events.volume','raw.events.volume','volume','{"type": "volume", "time_column": "created_at"}','{"checked_at": "2026-03-02T07:00:00Z", "basis": "c9569cbd65086c5e266501e995cac4ec", "watch": {"slicing": {"time_column": "created_at", "bucket": {"period": "day", "count": 1}}, "measures": [{"metric": "row_count"}], "end": "2026-03-02T00:00:00Z", "sql_context": {"adapter": "duckdb", "now": "2026-03-02T07:00:00Z"}, "began": "2026-02-01T00:00:00Z", "usual_rows": 40}, "counted_after": "2026-02-28T01:00:00Z", "bad_since": "2026-03-01T00:00:00Z", "bad_until": "2026-03-02T00:00:00Z", "arrivals": {"days": [["2026-03-01T00:00:00Z", "P0D", "PT25200S", false]], "rows": {"2026-02-23T00:00:00Z": 42, "2026-02-24T00:00:00Z": 42, "2026-02-25T00:00:00Z": 40, "2026-02-26T00:00:00Z": 40, "2026-02-27T00:00:00Z": 40, "2026-02-28T00:00:00Z": 41, "2026-03-01T00:00:00Z": 38, "2026-03-02T00:00:00Z": 0}, "scanned_at": "2026-03-02T07:00:00Z"}, "ledger": {"cut": "2026-02-28T00:00:00Z", "older": 1120, "total": 1158, "counted_at": "2026-03-02T07:00:00Z", "owed": 40, "oldest": 1769817600.0}, "counted_at": "2026-03-02T07:00:00Z"}',NULL,NULL,NULL);
INSERT INTO "monitors" VALUES(2,1,15,'monitor.source.shop.raw.events.schema','raw.events.schema','schema','{"type": "schema", "time_column": "created_at"}','{"checked_at": "2026-03-02T07:00:00Z", "accepted": [["id", "INTEGER"], ["created_at", "TIMESTAMP"], ["amount", "DOUBLE"], ["status", "VARCHAR"], ["email", "VARCHAR"]], "seen": [["id", "INTEGER"], ["created_at", "TIMESTAMP"], ["amount", "DOUBLE"], ["status", "VARCHAR"], ["email", "VARCHAR"]]}',NULL,NULL,NULL);
CREATE TABLE nodes (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	unique_id TEXT NOT NULL, 
	type TEXT NOT NULL, 
	name TEXT NOT NULL, 
	state TEXT NOT NULL, 
	state_since DATETIME NOT NULL, 
	former_ids TEXT NOT NULL, 
	macros TEXT NOT NULL, 
	resource_id INTEGER, 
	definition_id INTEGER, 
	compiled_id INTEGER, 
	compiled_at DATETIME, 
	materialization TEXT, 
	ran_definition_id INTEGER, 
	ran_compiled_id INTEGER, 
	row_count BIGINT, 
	CONSTRAINT pk_nodes PRIMARY KEY (id), 
	CONSTRAINT fk_nodes_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id), 
	CONSTRAINT fk_nodes_resource_id FOREIGN KEY(resource_id) REFERENCES resources (id), 
	CONSTRAINT fk_nodes_definition_id FOREIGN KEY(definition_id) REFERENCES definitions (id), 
	CONSTRAINT fk_nodes_compiled_id FOREIGN KEY(compiled_id) REFERENCES compiled_code (id), 
	CONSTRAINT fk_nodes_ran_definition_id FOREIGN KEY(ran_definition_id) REFERENCES definitions (id), 
	CONSTRAINT fk_nodes_ran_compiled_id FOREIGN KEY(ran_compiled_id) REFERENCES compiled_code (id)
);
INSERT INTO "nodes" VALUES(1,1,'model.shop.orders','model','orders','live','2027-01-02 05:08:19.168276','[]','[]',1,9,3,'2026-03-02 08:00:00.000000','table',9,3,NULL);
INSERT INTO "nodes" VALUES(2,1,'test.shop.odd','test','odd','gone','2026-02-21 02:00:00.000000','[]','[]',NULL,2,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "nodes" VALUES(3,1,'model.shop.revenue','model','revenue','live','2026-03-02 06:00:00.000000','[]','[]',4,4,2,'2026-03-02 06:00:00.000000','table',4,2,NULL);
INSERT INTO "nodes" VALUES(4,1,'source.shop.raw.raw_orders','source','raw_orders','live','2026-03-02 06:00:00.000000','[]','[]',5,5,NULL,NULL,NULL,5,NULL,NULL);
INSERT INTO "nodes" VALUES(5,1,'source.shop.raw.events','source','events','live','2026-03-02 06:00:00.000000','[]','[]',6,6,NULL,NULL,NULL,6,NULL,NULL);
INSERT INTO "nodes" VALUES(6,1,'test.shop.unique_orders_id.dbc9e29c30','test','unique_orders_id','live','2026-03-02 06:00:00.000000','[]','[]',1,7,NULL,NULL,'test',7,NULL,NULL);
INSERT INTO "nodes" VALUES(7,1,'test.shop.not_null_revenue_n.191c8930cf','test','not_null_revenue_n','live','2026-03-02 06:00:00.000000','[]','[]',4,8,NULL,NULL,'test',8,NULL,NULL);
INSERT INTO "nodes" VALUES(8,2,'model.shop.elsewhere','model','elsewhere','live','2026-03-02 09:00:00.000000','[]','[]',16,10,4,'2026-03-02 09:00:00.000000','table',10,4,NULL);
CREATE TABLE outbox (
	id INTEGER NOT NULL, 
	incident_id INTEGER NOT NULL, 
	noticed_at DATETIME, 
	CONSTRAINT pk_outbox PRIMARY KEY (id), 
	CONSTRAINT fk_outbox_incident_id FOREIGN KEY(incident_id) REFERENCES incidents (id)
);
INSERT INTO "outbox" VALUES(1,1,'2027-01-02 05:08:20.968364');
INSERT INTO "outbox" VALUES(2,2,'2027-01-02 05:08:20.968364');
CREATE TABLE personal_columns (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	unique_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	CONSTRAINT pk_personal_columns PRIMARY KEY (id), 
	CONSTRAINT fk_personal_columns_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id)
);
CREATE TABLE point_details (
	id INTEGER NOT NULL, 
	resource_id INTEGER NOT NULL, 
	measured_at DATETIME NOT NULL, 
	source_value TEXT, 
	trained_on INTEGER, 
	trained_from DATETIME, 
	CONSTRAINT pk_point_details PRIMARY KEY (id), 
	CONSTRAINT fk_point_details_resource_id FOREIGN KEY(resource_id) REFERENCES resources (id)
);
INSERT INTO "point_details" VALUES(1,6,'2026-03-02 07:00:00.000000',NULL,NULL,NULL);
INSERT INTO "point_details" VALUES(2,6,'2026-03-02 07:00:00.000000',NULL,0,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(3,6,'2026-03-02 07:00:00.000000',NULL,1,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(4,6,'2026-03-02 07:00:00.000000',NULL,2,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(5,6,'2026-03-02 07:00:00.000000',NULL,3,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(6,6,'2026-03-02 07:00:00.000000',NULL,4,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(7,6,'2026-03-02 07:00:00.000000',NULL,5,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(8,6,'2026-03-02 07:00:00.000000',NULL,6,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(9,6,'2026-03-02 07:00:00.000000',NULL,7,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(10,6,'2026-03-02 07:00:00.000000',NULL,8,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(11,6,'2026-03-02 07:00:00.000000',NULL,9,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(12,6,'2026-03-02 07:00:00.000000',NULL,10,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(13,6,'2026-03-02 07:00:00.000000',NULL,11,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(14,6,'2026-03-02 07:00:00.000000',NULL,12,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(15,6,'2026-03-02 07:00:00.000000',NULL,13,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(16,6,'2026-03-02 07:00:00.000000',NULL,14,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(17,6,'2026-03-02 07:00:00.000000',NULL,15,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(18,6,'2026-03-02 07:00:00.000000',NULL,16,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(19,6,'2026-03-02 07:00:00.000000',NULL,17,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(20,6,'2026-03-02 07:00:00.000000',NULL,18,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(21,6,'2026-03-02 07:00:00.000000',NULL,19,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(22,6,'2026-03-02 07:00:00.000000',NULL,20,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(23,6,'2026-03-02 07:00:00.000000',NULL,21,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(24,6,'2026-03-02 07:00:00.000000',NULL,22,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(25,6,'2026-03-02 07:00:00.000000',NULL,23,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(26,6,'2026-03-02 07:00:00.000000',NULL,24,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(27,6,'2026-03-02 07:00:00.000000',NULL,25,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(28,6,'2026-03-02 07:00:00.000000',NULL,26,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(29,6,'2026-03-02 07:00:00.000000',NULL,27,'2026-01-02 00:00:00.000000');
INSERT INTO "point_details" VALUES(30,6,'2026-03-02 07:00:00.000000',NULL,28,'2026-01-02 00:00:00.000000');
CREATE TABLE points (
	series_id INTEGER NOT NULL, 
	bucket_end DOUBLE NOT NULL, 
	hours DOUBLE, 
	public_id BLOB, 
	value DOUBLE NOT NULL, 
	row_count BIGINT, 
	mark TEXT, 
	detail_id INTEGER, 
	form_id INTEGER, 
	expected DOUBLE, 
	low DOUBLE, 
	high DOUBLE, 
	score DOUBLE, 
	CONSTRAINT pk_points PRIMARY KEY (series_id, bucket_end), 
	CONSTRAINT fk_points_series_id FOREIGN KEY(series_id) REFERENCES series (id)
)
 WITHOUT ROWID

;
INSERT INTO "points" VALUES(1,1771639259.0,1.63888888888888903383e-02,NULL,59.0,NULL,NULL,NULL,1,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(1,1771725661.0,1.69444444444444460018e-02,NULL,61.0,NULL,NULL,NULL,2,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(1,1771812058.0,1.61111111111111107718e-02,NULL,58.0,NULL,NULL,NULL,3,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(1,1771898460.0,1.66666666666666664353e-02,NULL,60.0,NULL,NULL,NULL,4,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(1,1771984862.0,1.72222222222222220988e-02,NULL,62.0,NULL,NULL,NULL,5,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(1,1772071259.0,1.63888888888888903383e-02,NULL,59.0,NULL,NULL,NULL,6,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(1,1772157661.0,1.69444444444444460018e-02,NULL,61.0,NULL,NULL,NULL,7,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(1,1772244058.0,1.61111111111111107718e-02,NULL,58.0,NULL,NULL,NULL,8,59662.0,53964.0,119324.0,-845.0);
INSERT INTO "points" VALUES(1,1772431202.0,5.55555555555555555073e-04,NULL,1.0,NULL,NULL,NULL,8,58144.0,52634.0,116288.0,-103902.0);
INSERT INTO "points" VALUES(1,1772438402.0,5.55555555555555555073e-04,NULL,1.0,NULL,NULL,NULL,8,58678.0,52790.0,117356.0,-98068.0);
INSERT INTO "points" VALUES(2,1771639259.0,1.63888888888888903383e-02,NULL,59.0,NULL,NULL,NULL,9,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(2,1771725661.0,1.69444444444444460018e-02,NULL,61.0,NULL,NULL,NULL,10,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(2,1771812058.0,1.61111111111111107718e-02,NULL,58.0,NULL,NULL,NULL,11,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(2,1771898460.0,1.66666666666666664353e-02,NULL,60.0,NULL,NULL,NULL,12,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(2,1771984862.0,1.72222222222222220988e-02,NULL,62.0,NULL,NULL,NULL,13,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(2,1772071259.0,1.63888888888888903383e-02,NULL,59.0,NULL,NULL,NULL,14,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(2,1772157661.0,1.69444444444444460018e-02,NULL,61.0,NULL,NULL,NULL,15,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(2,1772244058.0,1.61111111111111107718e-02,NULL,58.0,NULL,NULL,NULL,16,59662.0,53964.0,89662.0,-845.0);
INSERT INTO "points" VALUES(3,1772431203.0,8.3333333333333338682e-04,NULL,0.0,NULL,NULL,NULL,17,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(3,1772438403.0,8.3333333333333338682e-04,NULL,7200.0,NULL,NULL,NULL,17,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(4,1772431203.0,8.3333333333333338682e-04,NULL,0.0,NULL,NULL,NULL,18,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(4,1772438403.0,8.3333333333333338682e-04,NULL,7200.0,NULL,NULL,NULL,18,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(5,1772431202.0,5.55555555555555555073e-04,NULL,1.0,NULL,NULL,NULL,20,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(5,1772438402.0,5.55555555555555555073e-04,NULL,1.0,NULL,NULL,NULL,34,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(6,1772431202.0,5.55555555555555555073e-04,NULL,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(6,1772438402.0,5.55555555555555555073e-04,NULL,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(7,1772431202.0,5.55555555555555555073e-04,NULL,1.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(7,1772438402.0,5.55555555555555555073e-04,NULL,1.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(8,1772431202.0,5.55555555555555555073e-04,NULL,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(8,1772438402.0,5.55555555555555555073e-04,NULL,1.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(9,1772431202.0,5.55555555555555555073e-04,NULL,1.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(9,1772438402.0,5.55555555555555555073e-04,NULL,1.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(10,1772431203.0,8.3333333333333338682e-04,NULL,3.0,NULL,NULL,NULL,21,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(11,1772431203.0,8.3333333333333338682e-04,NULL,0.0,NULL,NULL,NULL,19,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1767312000.0,24.0,X'556675758A899203B7C341A2B96DA423',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1767398400.0,24.0,X'215FC37AA55E3C6A51CFC595B4CB0FE0',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1767484800.0,24.0,X'071544E13760AABA34FFC3FFB04D1B09',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1767571200.0,24.0,X'A513855FC5E956260E90F261993875E4',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1767657600.0,24.0,X'42C73F0534100E3101E67CE995F3BF11',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1767744000.0,24.0,X'EBA854AF4018C580F61ED430546E3110',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1767830400.0,24.0,X'86EE3320BE2BD3B507DC61E49BAAAA88',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1767916800.0,24.0,X'76177388B79EAF5F66AF85F324BB53F9',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1768003200.0,24.0,X'D23ED385DCA8D40130267530ADE1C3CD',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1768089600.0,24.0,X'A8B75ED3FC7D9AB8F5172F9A7CF53A0C',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1768176000.0,24.0,X'06D92E57C5BE7A8576F66CB14B4CD45E',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1768262400.0,24.0,X'DCC721AFBC87A66653139EEA3466E83D',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1768348800.0,24.0,X'06711598D0518A60B4C62F54896F8592',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1768435200.0,24.0,X'0879BB3A2C148ADABC9587B3FCDB58F8',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1768521600.0,24.0,X'121F9C3911C97F33788B154701ECB988',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1768608000.0,24.0,X'C61283ADE0C7002E5ED14BD05F95AE09',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1768694400.0,24.0,X'8AFA63FE6969360120842CA1BA285DC4',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1768780800.0,24.0,X'8E4D556E63BAED4770FAED04C4474C31',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1768867200.0,24.0,X'3DB10E1810051B7F843CE2D2858E070B',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1768953600.0,24.0,X'585D7FFF97CADB871CC36293D01973BA',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1769040000.0,24.0,X'69F6F407E5C1DE61D7A3083364E7009E',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1769126400.0,24.0,X'F39438774CDE91DA63B367A1F960F868',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1769212800.0,24.0,X'775CB481E84B3D469FAEB0971D21FD7E',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1769299200.0,24.0,X'3FD046E68E05B4FB662CA696B953CF4B',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1769385600.0,24.0,X'6107F9893059C7192FFFB9ABF7A5D72C',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1769472000.0,24.0,X'CB064B0FBA577905ABB22441D960A74E',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1769558400.0,24.0,X'7829F921A422B040DB574AED87E2CADB',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1769644800.0,24.0,X'D2C5B600E8BCC06918A39F322FE445A4',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1769731200.0,24.0,X'495C4E7B226AA093194E076884D2C5BC',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1769817600.0,24.0,X'81CF2E91BB9CBA8D4CDE562125E98109',0.0,0,NULL,2,22,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1769904000.0,24.0,X'226010E13AD0006419066F3A6D54C9E1',39.0,39,NULL,2,23,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1769990400.0,24.0,X'9860126D1538C1D526EF3BB3530603FD',40.0,40,NULL,3,24,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1770076800.0,24.0,X'8F26B4AECE6337BBF3DB20E2DF3C1E9E',41.0,41,NULL,4,25,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1770163200.0,24.0,X'C9806781399632E5BA173F6E6DA35E12',39.0,39,NULL,5,26,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1770249600.0,24.0,X'29ACF1BF5CE87BA8EFAC4AE771DC91BC',42.0,42,NULL,6,27,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1770336000.0,24.0,X'17CDD8947B6D9E62C85E64C49B4869EF',41.0,41,NULL,7,28,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1770422400.0,24.0,X'E197FEE830144E657DC65C70A847654D',41.0,41,NULL,8,29,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1770508800.0,24.0,X'1AC88333C946317816D26870954FF250',38.0,38,NULL,9,30,3982.0,2205.0,6123.0,-240.0);
INSERT INTO "points" VALUES(12,1770595200.0,24.0,X'93FFE55F0941D96EF1866535C56A0FC1',42.0,42,NULL,10,31,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(12,1770681600.0,24.0,X'F0FCE182F69B8516DEF3CE7A55E93D3A',39.0,39,NULL,11,30,4114.0,2638.0,5789.0,-364.0);
INSERT INTO "points" VALUES(12,1770768000.0,24.0,X'7CBA0E9816E1BAE34402FD9F198AD9DD',40.0,40,NULL,12,32,39345.0,25523.0,54997.0,148.0);
INSERT INTO "points" VALUES(12,1770854400.0,24.0,X'D7A8FB7D276C2261CC7F106F536A2278',40.0,40,NULL,13,30,4102.0,2763.0,5602.0,-192.0);
INSERT INTO "points" VALUES(12,1770940800.0,24.0,X'ED9BFD47ACD7302DA2E2A2FC7C47BEA8',40.0,40,NULL,14,30,4025.0,2826.0,5355.0,-53.0);
INSERT INTO "points" VALUES(12,1771027200.0,24.0,X'E5F44CF1552F181BE952AAA713AE9E9A',40.0,40,NULL,15,30,4016.0,2888.0,5261.0,-37.0);
INSERT INTO "points" VALUES(12,1771113600.0,24.0,X'B88907775FF740F45B6F2575584C6F65',38.0,38,NULL,16,30,3963.0,2880.0,5156.0,-397.0);
INSERT INTO "points" VALUES(12,1771200000.0,24.0,X'43BD943D33C5D6F1DD15FBE6217797C1',39.0,39,NULL,17,30,3955.0,2895.0,5122.0,-135.0);
INSERT INTO "points" VALUES(12,1771286400.0,24.0,X'C12DB8B07A5E46C181A99866B55134CA',40.0,40,NULL,18,32,39492.0,29585.0,50322.0,158.0);
INSERT INTO "points" VALUES(12,1771372800.0,24.0,X'6317DC57BE164F6FE9AD2C7EEC06C290',41.0,41,NULL,19,32,39649.0,30100.0,50041.0,431.0);
INSERT INTO "points" VALUES(12,1771459200.0,24.0,X'D2C284B6503925034789E5678C01E613',40.0,40,NULL,20,32,40234.0,30855.0,50405.0,-67.0);
INSERT INTO "points" VALUES(12,1771545600.0,24.0,X'A3F9ECF1321D0A509037B54189C81773',38.0,38,NULL,21,32,40093.0,31112.0,49802.0,-637.0);
INSERT INTO "points" VALUES(12,1771632000.0,24.0,X'70C4017BD968ACD12F86DC617E8DE574',38.0,38,NULL,22,32,39490.0,30529.0,49199.0,-450.0);
INSERT INTO "points" VALUES(12,1771718400.0,24.0,X'668FD7AC541CA70C49BC7F82E1E61E7A',39.0,39,NULL,23,32,38468.0,29571.0,48152.0,184.0);
INSERT INTO "points" VALUES(12,1771804800.0,24.0,X'F0DEE34C1BB1FD7746AB93637730F4D3',42.0,42,NULL,24,32,38937.0,30409.0,48150.0,1068.0);
INSERT INTO "points" VALUES(12,1771891200.0,24.0,X'641511B097FCDF70D193C12BBDDB0A78',42.0,42,NULL,25,32,39966.0,31124.0,49525.0,694.0);
INSERT INTO "points" VALUES(12,1771977600.0,24.0,X'97E7FA1461A21462F405136549CC4922',40.0,40,NULL,26,32,40569.0,31622.0,50242.0,-171.0);
INSERT INTO "points" VALUES(12,1772064000.0,24.0,X'3925AF8C16E166A4BB84094B9B85FB9C',40.0,40,NULL,27,32,40306.0,31809.0,49447.0,-97.0);
INSERT INTO "points" VALUES(12,1772150400.0,24.0,X'DE888E60173179D8454F4EC95D0BF486',40.0,40,NULL,28,32,40083.0,31812.0,48968.0,-27.0);
INSERT INTO "points" VALUES(12,1772236800.0,24.0,X'CB6FB49C484F152256FF53914A385DFD',41.0,41,NULL,29,32,40078.0,32003.0,48738.0,348.0);
INSERT INTO "points" VALUES(12,1772323200.0,24.0,X'1BA64D60DE7A44652963372E46AA5091',38.0,38,NULL,30,32,40073.0,31973.0,48780.0,-708.0);
INSERT INTO "points" VALUES(12,1772409600.0,24.0,X'C68711876FEEDE7994F9D6D79625F9FC',0.0,0,NULL,1,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(13,1772438403.0,8.3333333333333338682e-04,NULL,3.0,NULL,NULL,NULL,35,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(14,1772438403.0,8.3333333333333338682e-04,NULL,0.0,NULL,NULL,NULL,33,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(15,1772442003.0,8.3333333333333338682e-04,NULL,0.0,NULL,NULL,NULL,36,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(16,1772442002.0,5.55555555555555555073e-04,NULL,1.0,NULL,NULL,NULL,38,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(17,1772442003.0,8.3333333333333338682e-04,NULL,3.0,NULL,NULL,NULL,39,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(18,1772442003.0,8.3333333333333338682e-04,NULL,0.0,NULL,NULL,NULL,37,NULL,NULL,NULL,NULL);
CREATE TABLE profiles (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	resource_id INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	CONSTRAINT pk_profiles PRIMARY KEY (id), 
	CONSTRAINT fk_profiles_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id), 
	CONSTRAINT fk_profiles_resource_id FOREIGN KEY(resource_id) REFERENCES resources (id)
);
CREATE TABLE resources (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	public_id TEXT NOT NULL, 
	type TEXT NOT NULL, 
	name TEXT NOT NULL, 
	first_seen_at DATETIME NOT NULL, 
	last_seen_at DATETIME, 
	active_incidents_count INTEGER NOT NULL, 
	parent_id INTEGER, 
	twin_id INTEGER, 
	deprecated_at DATETIME, 
	upstream_deprecated_at DATETIME, 
	id_key TEXT, 
	name_key TEXT, 
	alias_key TEXT, 
	database_key TEXT, 
	schema_key TEXT, 
	subtype_key TEXT, 
	data_type_key TEXT, 
	package_key TEXT, 
	path_key TEXT, 
	owners_key TEXT, 
	tags_key TEXT, 
	description_key TEXT, 
	digest TEXT, 
	details TEXT, 
	CONSTRAINT pk_resources PRIMARY KEY (id), 
	CONSTRAINT fk_resources_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id)
);
INSERT INTO "resources" VALUES(1,1,'model.shop.orders','dbt_model','orders','2027-01-02 05:08:19.168276',NULL,1,NULL,8,NULL,NULL,'model.shop.orders','orders','orders','db','raw','table',NULL,'shop','models/orders.sql','sales@example.com',NULL,NULL,'4e05e182031c3037ffd8877d0cbc132d','{"owners": ["sales@example.com"], "meta": {"owner": "sales@example.com"}, "database": "db", "schema": "raw", "object_name": "orders", "subtype": "table", "package": "shop", "path": "models/orders.sql"}');
INSERT INTO "resources" VALUES(2,1,'table.warehouse.raw.orders','table','orders','2027-01-02 05:08:19.168276','2026-03-02 06:00:00.000000',0,NULL,NULL,'1970-01-01 00:00:00.000000',NULL,'table.warehouse.raw.orders','orders',NULL,'warehouse','raw','table',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{"database": "warehouse", "schema": "raw", "object_name": "orders", "subtype": "table", "deprecation": {"since": "1970-01-01T00:00:00Z", "reason": "dbt no longer uses this table", "left": true}}');
INSERT INTO "resources" VALUES(3,1,'job.shop.old','job','old','2026-02-21 02:00:00.000000','2026-02-28 02:00:58.000000',0,NULL,NULL,NULL,NULL,'job.shop.old','old',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}');
INSERT INTO "resources" VALUES(4,1,'model.shop.revenue','dbt_model','revenue','2026-03-02 06:00:00.000000',NULL,0,NULL,9,NULL,NULL,'model.shop.revenue','revenue','revenue','db','raw','table',NULL,'shop','models/revenue.sql',NULL,NULL,NULL,'ba3e64c03b73a865abfc9a5e25c897eb','{"database": "db", "schema": "raw", "object_name": "revenue", "subtype": "table", "package": "shop", "path": "models/revenue.sql"}');
INSERT INTO "resources" VALUES(5,1,'source.shop.raw.raw_orders','dbt_source','raw_orders','2026-03-02 06:00:00.000000',NULL,0,NULL,10,NULL,NULL,'source.shop.raw.raw_orders','raw_orders','raw_orders','db','raw',NULL,NULL,'shop',NULL,NULL,NULL,NULL,'84b9f4489a9fd220538fa3f5d5d78d48','{"database": "db", "schema": "raw", "object_name": "raw_orders", "package": "shop"}');
INSERT INTO "resources" VALUES(6,1,'source.shop.raw.events','dbt_source','events','2026-03-02 06:00:00.000000',NULL,1,NULL,11,NULL,NULL,'source.shop.raw.events','events','events','warehouse','raw',NULL,NULL,'shop',NULL,NULL,NULL,NULL,'d651fcb137a51fe0d419d81237a607b4','{"meta": {"riverhead": {"time_column": "created_at", "monitors": ["volume", "schema"]}}, "database": "warehouse", "schema": "raw", "object_name": "events", "package": "shop"}');
INSERT INTO "resources" VALUES(7,1,'job.shop.dbt build','job','dbt build','2026-03-02 06:00:00.000000','2026-03-02 06:00:03.000000',0,NULL,NULL,NULL,NULL,'job.shop.dbt build','dbt build',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}');
INSERT INTO "resources" VALUES(8,1,'table.db.raw.orders','table','orders','2026-03-02 06:00:00.000000',NULL,1,NULL,NULL,NULL,NULL,'table.db.raw.orders','orders',NULL,'db','raw','table',NULL,NULL,NULL,'sales@example.com',NULL,NULL,'339153543d2980c381a6f39e9776ea94','{"owners": ["sales@example.com"], "meta": {"owner": "sales@example.com"}, "database": "db", "schema": "raw", "object_name": "orders", "subtype": "table"}');
INSERT INTO "resources" VALUES(9,1,'table.db.raw.revenue','table','revenue','2026-03-02 06:00:00.000000',NULL,0,NULL,NULL,NULL,NULL,'table.db.raw.revenue','revenue',NULL,'db','raw','table',NULL,NULL,NULL,NULL,NULL,NULL,'22beea9cc5539d1d1680339e0fbe5016','{"database": "db", "schema": "raw", "object_name": "revenue", "subtype": "table"}');
INSERT INTO "resources" VALUES(10,1,'table.db.raw.raw_orders','table','raw_orders','2026-03-02 06:00:00.000000',NULL,0,NULL,NULL,NULL,NULL,'table.db.raw.raw_orders','raw_orders',NULL,'db','raw',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'c23eac9c21dd585d325a2ce8cfe03bc1','{"database": "db", "schema": "raw", "object_name": "raw_orders"}');
INSERT INTO "resources" VALUES(11,1,'table.warehouse.raw.events','table','events','2026-03-02 06:00:00.000000',NULL,1,NULL,NULL,NULL,NULL,'table.warehouse.raw.events','events',NULL,'warehouse','raw',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'dc7c27f5f58389bf84c35ec01836a6a6','{"meta": {"riverhead": {"time_column": "created_at", "monitors": ["volume", "schema"]}}, "database": "warehouse", "schema": "raw", "object_name": "events"}');
INSERT INTO "resources" VALUES(12,1,'dbt_column.source.shop.raw.raw_orders.id','dbt_column','id','2026-03-02 06:00:00.000000',NULL,0,5,NULL,NULL,NULL,'dbt_column.source.shop.raw.raw_orders.id','id',NULL,'db','raw',NULL,NULL,'shop',NULL,NULL,NULL,NULL,'81a6ffbf85d10b9fa4e8d1f09d6f076b','{"database": "db", "schema": "raw", "object_name": "raw_orders", "package": "shop", "position": 0}');
INSERT INTO "resources" VALUES(13,1,'dbt_column.source.shop.raw.raw_orders.status','dbt_column','status','2026-03-02 06:00:00.000000',NULL,0,5,NULL,NULL,NULL,'dbt_column.source.shop.raw.raw_orders.status','status',NULL,'db','raw',NULL,NULL,'shop',NULL,NULL,NULL,NULL,'4b8b4b12246e25fb1300ecb94ab52d3e','{"database": "db", "schema": "raw", "object_name": "raw_orders", "package": "shop", "position": 1}');
INSERT INTO "resources" VALUES(14,1,'job.shop.riverhead monitor','job','riverhead monitor','2026-03-02 07:00:00.000000','2026-03-02 07:00:00.000000',0,NULL,NULL,NULL,NULL,'job.shop.riverhead monitor','riverhead monitor',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}');
INSERT INTO "resources" VALUES(15,1,'job.shop.dag','job','dag','2026-03-02 08:00:00.000000','2026-03-02 08:00:03.000000',0,NULL,NULL,NULL,NULL,'job.shop.dag','dag',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}');
INSERT INTO "resources" VALUES(16,2,'model.shop.elsewhere','dbt_model','elsewhere','2026-03-02 09:00:00.000000',NULL,0,NULL,18,NULL,NULL,'model.shop.elsewhere','elsewhere','elsewhere','db','raw','table',NULL,'shop','models/elsewhere.sql',NULL,NULL,NULL,'d2d98742de3bb57527d924562a98936e','{"database": "db", "schema": "raw", "object_name": "elsewhere", "subtype": "table", "package": "shop", "path": "models/elsewhere.sql"}');
INSERT INTO "resources" VALUES(17,2,'job.cloud.31','job','nightly','2026-03-02 09:00:00.000000','2026-03-02 09:00:03.000000',0,NULL,NULL,NULL,NULL,'job.cloud.31','nightly',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{"url": "http://127.0.0.1:37753/deploy/70403100000001/projects/11/jobs/31"}');
INSERT INTO "resources" VALUES(18,2,'table.db.raw.elsewhere','table','elsewhere','2026-03-02 09:00:00.000000',NULL,0,NULL,NULL,NULL,NULL,'table.db.raw.elsewhere','elsewhere',NULL,'db','raw','table',NULL,NULL,NULL,NULL,NULL,NULL,'c36760025a73553da3111b2dfa4b7e91','{"database": "db", "schema": "raw", "object_name": "elsewhere", "subtype": "table"}');
CREATE TABLE result_parts (
	id INTEGER NOT NULL, 
	result_id INTEGER NOT NULL, 
	public_id TEXT NOT NULL, 
	subtype TEXT NOT NULL, 
	outcome TEXT NOT NULL, 
	message TEXT NOT NULL, 
	failures BIGINT NOT NULL, 
	column_name TEXT, 
	issue_id TEXT, test_type TEXT, other TEXT, 
	CONSTRAINT pk_result_parts PRIMARY KEY (id), 
	CONSTRAINT fk_result_parts_result_id FOREIGN KEY(result_id) REFERENCES results (id)
);
INSERT INTO "result_parts" VALUES(1,2,'a','generic','fail','',0,NULL,NULL,'anomaly_detection',NULL);
INSERT INTO "result_parts" VALUES(2,16,'5cf964a38c9a581d89702dac8c9ac041','row_count','fail','rows on 2026-03-01: 0 is far below the expected 32 to 48.',1,NULL,'c68711876feede7994f9d6d79625f9fc',NULL,NULL);
CREATE TABLE "results" (
	id INTEGER NOT NULL, 
	invocation_key INTEGER, 
	check_id INTEGER, 
	node_id INTEGER, 
	definition_id INTEGER, 
	compiled_id INTEGER, 
	status TEXT NOT NULL, 
	outcome TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	compile_started_lead BIGINT, 
	compile_completed_lead BIGINT, 
	execute_started_lead BIGINT, 
	execute_completed_lead BIGINT, 
	failures BIGINT, 
	rows_affected BIGINT, 
	execution_time DOUBLE, 
	age_seconds DOUBLE, 
	thread_id TEXT, 
	query_id TEXT, 
	relation_name TEXT, 
	max_loaded_at TEXT, 
	snapshotted_at TEXT, 
	freshness_filter TEXT, 
	message TEXT, 
	adapter_response TEXT, 
	warn_after TEXT, 
	error_after TEXT, 
	built_batches TEXT, 
	failed_batches TEXT, 
	signs TEXT, 
	failed_row_count BIGINT, 
	parts_of INTEGER, 
	sample_sql TEXT, 
	CONSTRAINT pk_results PRIMARY KEY (id), 
	CONSTRAINT fk_results_invocation_key FOREIGN KEY(invocation_key) REFERENCES invocations (id), 
	CONSTRAINT fk_results_check_id FOREIGN KEY(check_id) REFERENCES checks (id), 
	CONSTRAINT fk_results_definition_id FOREIGN KEY(definition_id) REFERENCES definitions (id), 
	CONSTRAINT fk_results_compiled_id FOREIGN KEY(compiled_id) REFERENCES compiled_code (id), 
	CONSTRAINT fk_results_node_id FOREIGN KEY(node_id) REFERENCES nodes (id)
);
INSERT INTO "results" VALUES(1,1,1,1,1,NULL,'success','pass',1771639259000000,NULL,NULL,NULL,0,NULL,NULL,59.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(2,1,2,2,2,NULL,'fail','fail',1771639200000000,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(3,2,1,1,1,NULL,'success','pass',1771725661000000,NULL,NULL,NULL,0,NULL,NULL,61.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(4,3,1,1,1,NULL,'success','pass',1771812058000000,NULL,NULL,NULL,0,NULL,NULL,58.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(5,4,1,1,1,NULL,'success','pass',1771898460000000,NULL,NULL,NULL,0,NULL,NULL,60.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(6,5,1,1,1,NULL,'success','pass',1771984862000000,NULL,NULL,NULL,0,NULL,NULL,62.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(7,6,1,1,1,NULL,'success','pass',1772071259000000,NULL,NULL,NULL,0,NULL,NULL,59.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(8,7,1,1,1,NULL,'success','pass',1772157661000000,NULL,NULL,NULL,0,NULL,NULL,61.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(9,8,1,1,1,NULL,'success','pass',1772244058000000,NULL,NULL,NULL,0,NULL,NULL,58.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(10,9,1,1,3,1,'success','pass',1772431202000000,NULL,NULL,1000000,0,NULL,NULL,1.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(11,9,5,3,4,2,'success','pass',1772431202000000,NULL,NULL,1000000,0,NULL,NULL,1.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(12,9,6,7,8,NULL,'pass','pass',1772431202000000,NULL,NULL,1000000,0,NULL,NULL,1.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(13,9,7,6,7,NULL,'pass','pass',1772431202000000,NULL,NULL,1000000,0,NULL,NULL,1.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(14,9,8,NULL,NULL,NULL,'success','pass',1772431203000000,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(15,10,15,NULL,6,NULL,'pass','pass',1772434800000000,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'5 columns, saved as the baseline.','{}',NULL,NULL,NULL,NULL,'[]',NULL,NULL,NULL);
INSERT INTO "results" VALUES(16,10,14,NULL,6,NULL,'fail','fail',1772434800000000,NULL,NULL,NULL,NULL,1,NULL,NULL,111600.0,NULL,NULL,NULL,NULL,NULL,NULL,'rows on 2026-03-01: 0 is far below the expected 32 to 48.','{}',NULL,NULL,NULL,NULL,'[{"trouble": "fewer_rows", "column": "", "node": ""}]',NULL,NULL,NULL);
INSERT INTO "results" VALUES(17,11,1,1,9,3,'success','pass',1772438402000000,NULL,NULL,1000000,0,NULL,NULL,1.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(18,11,5,3,4,2,'success','pass',1772438402000000,NULL,NULL,1000000,0,NULL,NULL,1.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(19,11,6,7,8,NULL,'pass','pass',1772438402000000,NULL,NULL,1000000,0,NULL,NULL,1.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(20,11,7,6,7,NULL,'fail','fail',1772438402000000,NULL,NULL,1000000,0,3,NULL,1.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'Got 3 results','{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(21,11,16,NULL,NULL,NULL,'success','pass',1772438403000000,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(22,12,19,8,10,4,'success','pass',1772442002000000,NULL,NULL,1000000,0,NULL,NULL,1.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "results" VALUES(23,12,20,NULL,NULL,NULL,'success','pass',1772442003000000,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE samples (
	id INTEGER NOT NULL, 
	result_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	content TEXT NOT NULL, 
	part_id TEXT, 
	CONSTRAINT pk_samples PRIMARY KEY (id), 
	CONSTRAINT fk_samples_result_id FOREIGN KEY(result_id) REFERENCES results (id)
);
INSERT INTO "samples" VALUES(1,2,1,'{"is_anomalous": true}','a');
INSERT INTO "samples" VALUES(2,16,1,'{"full_table_name": "WAREHOUSE.RAW.EVENTS", "column_name": null, "metric_name": "row_count", "dimension": null, "dimension_value": null, "start_time": "2026-03-01T00:00:00Z", "end_time": "2026-03-02T00:00:00Z", "value": 0.0, "average": 39.759324349145615, "min_value": 31.57691683083491, "max_value": 48.584432922964396, "anomaly_score": -49.638614721478376, "is_anomalous": true, "anomaly_description": "0 is far below the expected 32 to 48."}','5cf964a38c9a581d89702dac8c9ac041');
CREATE TABLE schema_columns (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	resource_id INTEGER NOT NULL, 
	is_new BOOLEAN NOT NULL, 
	at DATETIME NOT NULL, 
	public_id TEXT NOT NULL, 
	full_table_name TEXT NOT NULL, 
	name TEXT NOT NULL, 
	data_type TEXT NOT NULL, 
	CONSTRAINT pk_schema_columns PRIMARY KEY (id), 
	CONSTRAINT fk_schema_columns_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id), 
	CONSTRAINT fk_schema_columns_resource_id FOREIGN KEY(resource_id) REFERENCES resources (id)
);
INSERT INTO "schema_columns" VALUES(1,1,6,0,'2026-03-02 07:00:00.000000','6334e264e80c3b46c328c2ea345b510a','WAREHOUSE.RAW.EVENTS','id','INTEGER');
INSERT INTO "schema_columns" VALUES(2,1,6,0,'2026-03-02 07:00:00.000000','29900ec40c2570a540d0b4a7f76ca02f','WAREHOUSE.RAW.EVENTS','created_at','TIMESTAMP');
INSERT INTO "schema_columns" VALUES(3,1,6,0,'2026-03-02 07:00:00.000000','ac40c33dd84996bdb225712792012a89','WAREHOUSE.RAW.EVENTS','amount','DOUBLE');
INSERT INTO "schema_columns" VALUES(4,1,6,0,'2026-03-02 07:00:00.000000','757c039a94bdde23851b5d93bc6450e9','WAREHOUSE.RAW.EVENTS','status','VARCHAR');
INSERT INTO "schema_columns" VALUES(5,1,6,0,'2026-03-02 07:00:00.000000','8c32ffef02b1c2a6b2baf208b26712e0','WAREHOUSE.RAW.EVENTS','email','VARCHAR');
CREATE TABLE scopes (
	id INTEGER NOT NULL, 
	project TEXT NOT NULL, 
	environment TEXT NOT NULL, 
	places TEXT NOT NULL, 
	manifest_at DATETIME, 
	adapter TEXT, 
	dbt_version TEXT, 
	column_edges_stamp TEXT, targets TEXT, only_quiet_runs BOOLEAN, checked_at DATETIME, 
	CONSTRAINT pk_scopes PRIMARY KEY (id)
);
INSERT INTO "scopes" VALUES(1,'shop','default','["db.raw"]','2026-03-02 08:00:00.000000','duckdb','1.11.0','bd2d855c1718a637f69579f962920bfc','[{"name": "prod", "places": {"*": {"warehouse.raw": 1}}}, {"name": "prod", "addresses": ["8ddffca73c0f1c0c7db2852085936dd6", "bc608094007e0dc06f24ee2f63f32e70"], "server": "369520ee1fc9cb4df8948d1f5554dfc2", "schema": "warehouse.raw", "places": {".": {"db.raw": 2}}, "by_hand": true}]',0,'2026-03-02 07:00:00.000000');
INSERT INTO "scopes" VALUES(2,'cloud','Production','["db.raw"]','2026-03-02 09:00:00.000000','duckdb','1.11.0','ac3f175f4cc7033e846e1c637ef0cf54','[{"name": "default", "places": {".": {"db.raw": 1}}}]',0,NULL);
CREATE TABLE "series" (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	resource_id INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	context TEXT NOT NULL, 
	metric TEXT NOT NULL, 
	full_table_name TEXT NOT NULL, 
	slicing_digest TEXT NOT NULL, 
	column_name TEXT, 
	dimension TEXT, 
	segment TEXT, 
	properties_id INTEGER, 
	CONSTRAINT pk_series PRIMARY KEY (id), 
	CONSTRAINT fk_series_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id), 
	CONSTRAINT fk_series_resource_id FOREIGN KEY(resource_id) REFERENCES resources (id)
);
INSERT INTO "series" VALUES(1,1,1,'execution_time','Performance','execution_time','','',NULL,NULL,NULL,NULL);
INSERT INTO "series" VALUES(2,1,3,'job_duration','Performance','job_duration','','',NULL,NULL,NULL,NULL);
INSERT INTO "series" VALUES(3,1,1,'freshness','Operational','freshness','','',NULL,NULL,NULL,NULL);
INSERT INTO "series" VALUES(4,1,4,'freshness','Operational','freshness','','',NULL,NULL,NULL,NULL);
INSERT INTO "series" VALUES(5,1,4,'execution_time','Performance','execution_time','','',NULL,NULL,NULL,NULL);
INSERT INTO "series" VALUES(6,1,4,'tests_failing','Operational','tests_failing','','',NULL,NULL,NULL,NULL);
INSERT INTO "series" VALUES(7,1,4,'test_duration','Performance','test_duration','','',NULL,NULL,NULL,NULL);
INSERT INTO "series" VALUES(8,1,1,'tests_failing','Operational','tests_failing','','',NULL,NULL,NULL,NULL);
INSERT INTO "series" VALUES(9,1,1,'test_duration','Performance','test_duration','','',NULL,NULL,NULL,NULL);
INSERT INTO "series" VALUES(10,1,7,'job_duration','Performance','job_duration','','',NULL,NULL,NULL,NULL);
INSERT INTO "series" VALUES(11,1,7,'job_lateness','Operational','job_lateness','','',NULL,NULL,NULL,NULL);
INSERT INTO "series" VALUES(12,1,6,'e7996127dec66dfa9337c46306d13670','Operational','row_count','WAREHOUSE.RAW.EVENTS','b1a7a9dca55d69196cfdb1649c86fa31',NULL,NULL,NULL,1);
INSERT INTO "series" VALUES(13,1,15,'job_duration','Performance','job_duration','','',NULL,NULL,NULL,NULL);
INSERT INTO "series" VALUES(14,1,15,'job_lateness','Operational','job_lateness','','',NULL,NULL,NULL,NULL);
INSERT INTO "series" VALUES(15,2,16,'freshness','Operational','freshness','','',NULL,NULL,NULL,NULL);
INSERT INTO "series" VALUES(16,2,16,'execution_time','Performance','execution_time','','',NULL,NULL,NULL,NULL);
INSERT INTO "series" VALUES(17,2,17,'job_duration','Performance','job_duration','','',NULL,NULL,NULL,NULL);
INSERT INTO "series" VALUES(18,2,17,'job_lateness','Operational','job_lateness','','',NULL,NULL,NULL,NULL);
CREATE TABLE series_properties (
	id INTEGER NOT NULL, 
	resource_id INTEGER NOT NULL, 
	properties TEXT NOT NULL, 
	CONSTRAINT pk_series_properties PRIMARY KEY (id), 
	CONSTRAINT fk_series_properties_resource_id FOREIGN KEY(resource_id) REFERENCES resources (id)
);
INSERT INTO "series_properties" VALUES(1,6,'{"dimensions": null, "event_timestamp_column": null, "freshness_column": null, "time_bucket": {"count": 1, "period": "day"}, "timestamp_column": "created_at", "where_expression": null}');
CREATE TABLE sessions (
	id INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	name TEXT NOT NULL, 
	may TEXT NOT NULL, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT pk_sessions PRIMARY KEY (id)
);
CREATE TABLE settings (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	source TEXT NOT NULL, 
	value TEXT NOT NULL, 
	CONSTRAINT pk_settings PRIMARY KEY (id), 
	CONSTRAINT fk_settings_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id)
);
INSERT INTO "settings" VALUES(1,1,'retention_days','file','36500');
INSERT INTO "settings" VALUES(2,1,'monitors','file','[]');
INSERT INTO "settings" VALUES(3,1,'pipeline','file','[]');
INSERT INTO "settings" VALUES(4,1,'sample_rows','file','5');
INSERT INTO "settings" VALUES(5,1,'personal_tags','file','["pii", "personal", "personal_data"]');
INSERT INTO "settings" VALUES(6,1,'personal_columns','file','{}');
INSERT INTO "settings" VALUES(7,1,'warehouse_mapping','file','{}');
INSERT INTO "settings" VALUES(8,1,'monitoring.sources','file','false');
INSERT INTO "settings" VALUES(9,1,'monitoring.budget_gigabytes','file','10');
INSERT INTO "settings" VALUES(10,1,'monitoring.budget_minutes','file','5');
INSERT INTO "settings" VALUES(11,1,'monitoring.business_after_build','file','false');
INSERT INTO "settings" VALUES(12,1,'monitoring.defaults','file','{}');
INSERT INTO "settings" VALUES(13,1,'monitoring.min_interval_minutes','file','0');
INSERT INTO "settings" VALUES(14,1,'monitoring.timeout_seconds','file','300');
INSERT INTO "settings" VALUES(15,1,'monitoring.max_gigabytes','file','100');
INSERT INTO "settings" VALUES(16,1,'monitoring.threads','file','4');
INSERT INTO "settings" VALUES(17,1,'investigation.enabled','file','true');
INSERT INTO "settings" VALUES(18,1,'investigation.seconds','file','30');
INSERT INTO "settings" VALUES(19,1,'investigation.queries','file','40');
INSERT INTO "settings" VALUES(20,1,'investigation.budget_gigabytes','file','10');
INSERT INTO "settings" VALUES(21,1,'investigation.budget_minutes','file','5');
INSERT INTO "settings" VALUES(22,1,'alerts.tests','file','true');
INSERT INTO "settings" VALUES(23,1,'alerts.enable','file','[]');
INSERT INTO "settings" VALUES(24,1,'alerts.disable','file','[]');
INSERT INTO "settings" VALUES(25,1,'alerts.mute','file','[]');
INSERT INTO "settings" VALUES(26,1,'alerts.routes','file','[]');
INSERT INTO "settings" VALUES(27,1,'alerts.digest','file','{}');
INSERT INTO "settings" VALUES(28,1,'alerts.remind_hours','file','0');
INSERT INTO "settings" VALUES(29,1,'alerts.wait_minutes','file','10');
INSERT INTO "settings" VALUES(30,1,'alerts.send_seconds','file','15');
INSERT INTO "settings" VALUES(31,1,'elementary.disable_test_alerts','file','false');
INSERT INTO "settings" VALUES(32,1,'elementary.disable_warn_alerts','file','false');
INSERT INTO "settings" VALUES(33,1,'elementary.disable_skipped_test_alerts','file','true');
INSERT INTO "settings" VALUES(34,1,'elementary.disable_model_alerts','file','false');
INSERT INTO "settings" VALUES(35,1,'elementary.disable_skipped_model_alerts','file','true');
INSERT INTO "settings" VALUES(36,1,'elementary.disable_source_freshness_alerts','file','false');
INSERT INTO "settings" VALUES(37,1,'file','about','{"origin": "b9998464b23ecc39f943602332e00c7b", "is_of_project": true, "mistakes": []}');
INSERT INTO "settings" VALUES(38,2,'retention_days','file','36500');
INSERT INTO "settings" VALUES(39,2,'monitors','file','[]');
INSERT INTO "settings" VALUES(40,2,'pipeline','file','[]');
INSERT INTO "settings" VALUES(41,2,'sample_rows','file','5');
INSERT INTO "settings" VALUES(42,2,'personal_tags','file','["pii", "personal", "personal_data"]');
INSERT INTO "settings" VALUES(43,2,'personal_columns','file','{}');
INSERT INTO "settings" VALUES(44,2,'warehouse_mapping','file','{}');
INSERT INTO "settings" VALUES(45,2,'monitoring.sources','file','false');
INSERT INTO "settings" VALUES(46,2,'monitoring.budget_gigabytes','file','10');
INSERT INTO "settings" VALUES(47,2,'monitoring.budget_minutes','file','5');
INSERT INTO "settings" VALUES(48,2,'monitoring.business_after_build','file','false');
INSERT INTO "settings" VALUES(49,2,'monitoring.defaults','file','{}');
INSERT INTO "settings" VALUES(50,2,'monitoring.min_interval_minutes','file','0');
INSERT INTO "settings" VALUES(51,2,'monitoring.timeout_seconds','file','300');
INSERT INTO "settings" VALUES(52,2,'monitoring.max_gigabytes','file','100');
INSERT INTO "settings" VALUES(53,2,'monitoring.threads','file','4');
INSERT INTO "settings" VALUES(54,2,'investigation.enabled','file','true');
INSERT INTO "settings" VALUES(55,2,'investigation.seconds','file','30');
INSERT INTO "settings" VALUES(56,2,'investigation.queries','file','40');
INSERT INTO "settings" VALUES(57,2,'investigation.budget_gigabytes','file','10');
INSERT INTO "settings" VALUES(58,2,'investigation.budget_minutes','file','5');
INSERT INTO "settings" VALUES(59,2,'alerts.tests','file','true');
INSERT INTO "settings" VALUES(60,2,'alerts.enable','file','[]');
INSERT INTO "settings" VALUES(61,2,'alerts.disable','file','[]');
INSERT INTO "settings" VALUES(62,2,'alerts.mute','file','[]');
INSERT INTO "settings" VALUES(63,2,'alerts.routes','file','[]');
INSERT INTO "settings" VALUES(64,2,'alerts.digest','file','{}');
INSERT INTO "settings" VALUES(65,2,'alerts.remind_hours','file','0');
INSERT INTO "settings" VALUES(66,2,'alerts.wait_minutes','file','10');
INSERT INTO "settings" VALUES(67,2,'alerts.send_seconds','file','15');
INSERT INTO "settings" VALUES(68,2,'elementary.disable_test_alerts','file','false');
INSERT INTO "settings" VALUES(69,2,'elementary.disable_warn_alerts','file','false');
INSERT INTO "settings" VALUES(70,2,'elementary.disable_skipped_test_alerts','file','true');
INSERT INTO "settings" VALUES(71,2,'elementary.disable_model_alerts','file','false');
INSERT INTO "settings" VALUES(72,2,'elementary.disable_skipped_model_alerts','file','true');
INSERT INTO "settings" VALUES(73,2,'elementary.disable_source_freshness_alerts','file','false');
INSERT INTO "settings" VALUES(74,2,'file','about','{"origin": "b9998464b23ecc39f943602332e00c7b", "is_of_project": true, "mistakes": []}');
CREATE TABLE summaries (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	digest TEXT NOT NULL, 
	text TEXT NOT NULL, 
	CONSTRAINT pk_summaries PRIMARY KEY (id), 
	CONSTRAINT fk_summaries_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id)
);
CREATE TABLE timeline (
	id INTEGER NOT NULL, 
	incident_id INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	actor TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	text TEXT NOT NULL, 
	CONSTRAINT pk_timeline PRIMARY KEY (id), 
	CONSTRAINT fk_timeline_incident_id FOREIGN KEY(incident_id) REFERENCES incidents (id)
);
INSERT INTO "timeline" VALUES(1,1,'2026-03-02 07:00:00.000000','riverhead','opened','Opened with 1 failing check: raw.events.volume.');
INSERT INTO "timeline" VALUES(2,1,'2026-03-02 07:00:00.000000','riverhead','investigated','Investigated the cause: confirmed.');
INSERT INTO "timeline" VALUES(3,2,'2026-03-02 08:00:03.000000','riverhead','opened','Opened with 1 failing check: unique_orders_id.');
INSERT INTO "timeline" VALUES(4,1,'2027-01-02 05:08:21.170957','oncall','acknowledged','Acknowledged.');
INSERT INTO "timeline" VALUES(5,1,'2027-01-02 05:08:21.170957','oncall','note','Looking.');
CREATE TABLE timetables (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	resource_id INTEGER NOT NULL, 
	streak INTEGER NOT NULL, 
	other_jobs TEXT NOT NULL, 
	good_start DATETIME, 
	good_at DATETIME, 
	tried_at DATETIME, 
	learned_at DATETIME, 
	earlier_start DATETIME, 
	learned TEXT, 
	job_id INTEGER, 
	job_run_key INTEGER, 
	CONSTRAINT pk_timetables PRIMARY KEY (id), 
	CONSTRAINT fk_timetables_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id), 
	CONSTRAINT fk_timetables_resource_id FOREIGN KEY(resource_id) REFERENCES resources (id)
);
INSERT INTO "timetables" VALUES(1,1,7,1,'[]','2026-03-02 06:00:00.000000','2026-03-02 06:00:03.000000','2026-03-02 06:00:03.000000','2026-03-02 06:00:03.000000',NULL,'{"takes": 3.0}',NULL,NULL);
INSERT INTO "timetables" VALUES(2,1,1,1,'[]','2026-03-02 08:00:00.000000','2026-03-02 08:00:03.000000','2026-03-02 08:00:03.000000','2026-03-02 06:00:03.000000',NULL,'{"takes": 3.0}',7,9);
INSERT INTO "timetables" VALUES(3,1,4,1,'[]','2026-03-02 08:00:00.000000','2026-03-02 08:00:03.000000','2026-03-02 08:00:03.000000','2026-03-02 06:00:03.000000',NULL,'{"takes": 3.0}',7,9);
INSERT INTO "timetables" VALUES(4,1,15,1,'[]','2026-03-02 08:00:00.000000','2026-03-02 08:00:03.000000','2026-03-02 08:00:03.000000','2026-03-02 08:00:03.000000',NULL,'{"takes": 3.0}',NULL,NULL);
INSERT INTO "timetables" VALUES(5,2,17,1,'[]','2026-03-02 09:00:00.000000','2026-03-02 09:00:03.000000','2026-03-02 09:00:03.000000','2026-03-02 09:00:03.000000',NULL,'{"takes": 3.0}',NULL,NULL);
INSERT INTO "timetables" VALUES(6,2,16,1,'[]','2026-03-02 09:00:00.000000','2026-03-02 09:00:03.000000','2026-03-02 09:00:03.000000','2026-03-02 09:00:03.000000',NULL,'{"takes": 3.0}',17,11);
CREATE TABLE tokens (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	may TEXT NOT NULL, 
	created_by TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	revoked_at DATETIME, 
	CONSTRAINT pk_tokens PRIMARY KEY (id)
);
INSERT INTO "tokens" VALUES(1,'ci','4a47138acd910d632ea178de13b5d1863e46debb2995d9cdcc83ee94bffa7b00','["upload"]','root','2027-01-02 05:08:21.202949',NULL);
CREATE TABLE traces (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	trace TEXT NOT NULL, 
	CONSTRAINT pk_traces PRIMARY KEY (id), 
	CONSTRAINT fk_traces_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id)
);
INSERT INTO "traces" VALUES(1,2,'5a4a8a9276826a8d543bbcfaaa86209c','[["id"],true,true,[],{"id":[]}]');
INSERT INTO "traces" VALUES(2,1,'c19048dff2208de7162e11d99ced5173','[["id","status"],false,true,[],{"id":null,"status":null}]');
INSERT INTO "traces" VALUES(3,1,'10c4d0445a856584ddc1f3fbc388b5c3','[["id","status"],false,true,[],{"id":[["source.shop.raw.raw_orders","id"]],"status":[["source.shop.raw.raw_orders","status"]]}]');
INSERT INTO "traces" VALUES(4,1,'7dcdfa0418b90fe3568f3642dd71d1e7','[["n"],true,true,[],{"n":[]}]');
INSERT INTO "traces" VALUES(5,1,'816123b8bfc8189950b7edc76c6e46c2','[[],false,true,[],{}]');
CREATE TABLE trust (
	id INTEGER NOT NULL, 
	scope_id INTEGER NOT NULL, 
	score INTEGER NOT NULL, 
	lowered_by TEXT NOT NULL, 
	resource_id INTEGER, 
	CONSTRAINT pk_trust PRIMARY KEY (id), 
	CONSTRAINT fk_trust_scope_id FOREIGN KEY(scope_id) REFERENCES scopes (id), 
	CONSTRAINT fk_trust_resource_id FOREIGN KEY(resource_id) REFERENCES resources (id)
);
INSERT INTO "trust" VALUES(1,1,49,'[{"points": 12, "reason": "1 of 2 Operational checks not passing: unique_orders_id"}, {"points": 10, "reason": "tests cover only 1 kind of data problem"}, {"points": 10, "reason": "an incident on this resource: #2"}, {"points": 19, "reason": "a failing check caps the score at 49"}]',1);
INSERT INTO "trust" VALUES(3,1,49,'[{"points": 25, "reason": "the score is the average of 5 resources; lowest scoring: events, orders, revenue"}, {"points": 26, "reason": "a failing check caps the score at 49"}]',NULL);
INSERT INTO "trust" VALUES(4,1,100,'[]',7);
INSERT INTO "trust" VALUES(5,1,79,'[{"points": 10, "reason": "tests cover only 1 kind of data problem"}, {"points": 10, "reason": "an incident upstream: #2"}, {"points": 1, "reason": "an active incident caps the score at 79"}]',4);
INSERT INTO "trust" VALUES(6,1,49,'[{"points": 12, "reason": "1 of 2 Operational checks not passing: unique_orders_id"}, {"points": 10, "reason": "tests cover only 1 kind of data problem"}, {"points": 10, "reason": "an incident on this resource: #2"}, {"points": 19, "reason": "a failing check caps the score at 49"}]',8);
INSERT INTO "trust" VALUES(7,1,79,'[{"points": 10, "reason": "tests cover only 1 kind of data problem"}, {"points": 10, "reason": "an incident upstream: #2"}, {"points": 1, "reason": "an active incident caps the score at 79"}]',9);
INSERT INTO "trust" VALUES(8,1,49,'[{"points": 25, "reason": "1 of 2 Operational checks not passing: raw.events.volume"}, {"points": 5, "reason": "tests cover only 2 kinds of data problem"}, {"points": 10, "reason": "an incident on this resource: #1"}, {"points": 11, "reason": "a failing check caps the score at 49"}]',6);
INSERT INTO "trust" VALUES(9,1,49,'[{"points": 25, "reason": "1 of 2 Operational checks not passing: raw.events.volume"}, {"points": 5, "reason": "tests cover only 2 kinds of data problem"}, {"points": 10, "reason": "an incident on this resource: #1"}, {"points": 11, "reason": "a failing check caps the score at 49"}]',11);
INSERT INTO "trust" VALUES(10,1,100,'[]',15);
INSERT INTO "trust" VALUES(11,2,100,'[]',17);
INSERT INTO "trust" VALUES(12,2,80,'[{"points": 20, "reason": "the data is not tested"}]',16);
INSERT INTO "trust" VALUES(13,2,80,'[{"points": 20, "reason": "the data is not tested"}]',18);
INSERT INTO "trust" VALUES(14,2,90,'[{"points": 10, "reason": "the score is the average of 2 resources; lowest scoring: elsewhere"}]',NULL);
CREATE TABLE verdict_forms (
	id INTEGER NOT NULL, 
	check_id INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	sentence TEXT NOT NULL, 
	shape TEXT, 
	edges TEXT, 
	scale DOUBLE NOT NULL, 
	sensitivity DOUBLE NOT NULL, 
	CONSTRAINT pk_verdict_forms PRIMARY KEY (id), 
	CONSTRAINT fk_verdict_forms_check_id FOREIGN KEY(check_id) REFERENCES checks (id)
);
INSERT INTO "verdict_forms" VALUES(1,3,'learning','Still learning: 7 more points needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(2,3,'learning','Still learning: 6 more points needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(3,3,'learning','Still learning: 5 more points needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(4,3,'learning','Still learning: 4 more points needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(5,3,'learning','Still learning: 3 more points needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(6,3,'learning','Still learning: 2 more points needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(7,3,'learning','Still learning: 1 more point needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(8,3,'normal','.','duration','high',1000.0,1.0);
INSERT INTO "verdict_forms" VALUES(9,4,'learning','Still learning: 7 more points needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(10,4,'learning','Still learning: 6 more points needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(11,4,'learning','Still learning: 5 more points needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(12,4,'learning','Still learning: 4 more points needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(13,4,'learning','Still learning: 3 more points needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(14,4,'learning','Still learning: 2 more points needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(15,4,'learning','Still learning: 1 more point needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(16,4,'normal','.','duration','high',1000.0,1.0);
INSERT INTO "verdict_forms" VALUES(17,9,'learning','Still learning the schedule: declare it, or wait for 6 regular runs.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(18,10,'learning','Still learning the schedule: declare it, or wait for 6 regular runs.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(19,13,'learning','Still learning the schedule: declare it, or wait for 6 regular runs.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(20,11,'learning','Still learning: 7 more points needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(21,12,'learning','Still learning: 7 more points needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(22,14,'learning','Still learning: no period checked so far has had any rows.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(23,14,'learning','Still learning: 7 more points needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(24,14,'learning','Still learning: 6 more points needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(25,14,'learning','Still learning: 5 more points needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(26,14,'learning','Still learning: 4 more points needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(27,14,'learning','Still learning: 3 more points needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(28,14,'learning','Still learning: 2 more points needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(29,14,'learning','Still learning: 1 more point needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(30,14,'normal','.','count','both',100.0,3.0);
INSERT INTO "verdict_forms" VALUES(31,14,'learning','Still learning: 2 more weeks needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(32,14,'normal','.','count','both',1000.0,3.0);
INSERT INTO "verdict_forms" VALUES(33,18,'learning','Still learning the schedule: declare it, or wait for 6 regular runs.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(34,11,'learning','Still learning: 6 more points needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(35,17,'learning','Still learning: 7 more points needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(36,21,'learning','Still learning the schedule: declare it, or wait for 6 regular runs.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(37,24,'learning','Still learning the schedule: declare it, or wait for 6 regular runs.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(38,22,'learning','Still learning: 7 more points needed.',NULL,NULL,1.0,1.0);
INSERT INTO "verdict_forms" VALUES(39,23,'learning','Still learning: 7 more points needed.',NULL,NULL,1.0,1.0);
CREATE TABLE verdicts (
	series_id INTEGER NOT NULL, 
	bucket_end DOUBLE NOT NULL, 
	check_id INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	sentence TEXT NOT NULL, 
	expected DOUBLE, 
	low DOUBLE, 
	high DOUBLE, 
	score DOUBLE, 
	spread DOUBLE, 
	trained_on INTEGER NOT NULL, 
	trained_from DOUBLE, 
	CONSTRAINT pk_verdicts PRIMARY KEY (series_id, bucket_end, check_id), 
	CONSTRAINT fk_verdicts_series_id FOREIGN KEY(series_id, bucket_end) REFERENCES points (series_id, bucket_end), 
	CONSTRAINT fk_verdicts_check_id FOREIGN KEY(check_id) REFERENCES checks (id)
)
 WITHOUT ROWID

;
INSERT INTO "verdicts" VALUES(12,1772409600.0,14,'anomalous','0 is far below the expected 32 to 48.',3.9759324349145614974e+01,3.15769168308349108538e+01,4.85844329229643960826e+01,-4.96386147214783761665e+01,2.7274691727702347066e+00,29,1767312000.0);
CREATE UNIQUE INDEX ix_scopes_project_environment ON scopes (project, environment);
CREATE INDEX ix_audit_scope_id_at ON audit (scope_id, at);
CREATE INDEX ix_catalog_tables_scope_id ON catalog_tables (scope_id);
CREATE UNIQUE INDEX ix_compiled_code_scope_id_digest ON compiled_code (scope_id, digest);
CREATE UNIQUE INDEX ix_definitions_scope_id_digest ON definitions (scope_id, digest);
CREATE INDEX ix_edges_downstream_kind_upstream ON edges (downstream, kind, upstream);
CREATE INDEX ix_edges_upstream_kind_downstream ON edges (upstream, kind, downstream);
CREATE INDEX ix_resources_active_incidents_count ON resources (active_incidents_count);
CREATE INDEX ix_resources_alias_key ON resources (alias_key);
CREATE INDEX ix_resources_name_key ON resources (name_key);
CREATE UNIQUE INDEX ix_resources_scope_id_public_id ON resources (scope_id, public_id);
CREATE INDEX ix_resources_type ON resources (type);
CREATE UNIQUE INDEX ix_settings_scope_id_key_source ON settings (scope_id, "key", source);
CREATE INDEX ix_attachments_resource_id ON attachments (resource_id);
CREATE INDEX ix_attachments_scope_id_source ON attachments (scope_id, source);
CREATE INDEX ix_definition_columns_definition_id ON definition_columns (definition_id);
CREATE INDEX ix_incidents_scope_id_resolved_at ON incidents (scope_id, resolved_at);
CREATE UNIQUE INDEX ix_invocations_invocation_id ON invocations (invocation_id);
CREATE INDEX ix_invocations_job_resource_id_finished_at ON invocations (job_resource_id, finished_at);
CREATE INDEX ix_invocations_scope_id_finished_at ON invocations (scope_id, finished_at);
CREATE INDEX ix_meta_values_resource_id ON meta_values (resource_id);
CREATE INDEX ix_nodes_scope_id ON nodes (scope_id);
CREATE INDEX ix_changes_scope_id_at ON changes (scope_id, at);
CREATE INDEX ix_checks_node_id ON checks (node_id);
CREATE INDEX ix_checks_resource_id ON checks (resource_id);
CREATE INDEX ix_checks_scope_id ON checks (scope_id);
CREATE INDEX ix_timeline_incident_id ON timeline (incident_id);
CREATE UNIQUE INDEX ix_findings_active ON findings (scope_id, check_id) WHERE ended_at IS NULL;
CREATE INDEX ix_findings_incident_id ON findings (incident_id);
CREATE INDEX ix_monitors_scope_id ON monitors (scope_id);
CREATE UNIQUE INDEX ix_monitors_check_id ON monitors (check_id);
CREATE INDEX ix_result_parts_result_id ON result_parts (result_id);
CREATE INDEX ix_samples_result_id ON samples (result_id);
CREATE INDEX ix_schema_columns_resource_id_at ON schema_columns (resource_id, at);
CREATE INDEX ix_invocations_job_run_key ON invocations (job_run_key);
CREATE INDEX ix_invocations_scope_id_unmeasured ON invocations (scope_id, unmeasured);
CREATE INDEX ix_job_runs_scope_id_finished_at ON job_runs (scope_id, finished_at);
CREATE INDEX ix_job_runs_job_resource_id_started_at ON job_runs (job_resource_id, started_at);
CREATE UNIQUE INDEX ix_timetables_resource_id ON timetables (resource_id);
CREATE UNIQUE INDEX ix_trust_resource_id ON trust (resource_id);
CREATE UNIQUE INDEX ix_summaries_scope_id_digest ON summaries (scope_id, digest);
CREATE UNIQUE INDEX ix_outbox_incident_id ON outbox (incident_id);
CREATE INDEX ix_audiences_incident_id ON audiences (incident_id);
CREATE UNIQUE INDEX ix_deliveries_delivery_id ON deliveries (delivery_id);
CREATE INDEX ix_deliveries_audience_id ON deliveries (audience_id);
CREATE INDEX ix_deliveries_state_channel_next_try_at ON deliveries (state, channel, next_try_at);
CREATE INDEX ix_incidents_root_id ON incidents (root_id);
CREATE UNIQUE INDEX ix_tokens_digest ON tokens (digest);
CREATE INDEX ix_chores_scope_id ON chores (scope_id);
CREATE INDEX ix_definitions_unvetted ON definitions (scope_id) WHERE unvetted;
CREATE INDEX ix_findings_scope_id_ended_at ON findings (scope_id, ended_at);
CREATE INDEX ix_nodes_resource_id ON nodes (resource_id);
CREATE INDEX ix_resources_id_key ON resources (id_key);
CREATE INDEX ix_resources_parent_id ON resources (parent_id);
CREATE INDEX ix_resources_twin_id ON resources (twin_id);
CREATE UNIQUE INDEX ix_cursors_name ON cursors (name);
CREATE INDEX ix_findings_first_result_id ON findings (first_result_id);
CREATE INDEX ix_findings_last_result_id ON findings (last_result_id);
CREATE INDEX ix_changes_invocation_key ON changes (invocation_key);
CREATE INDEX ix_changes_old_definition_id ON changes (old_definition_id);
CREATE INDEX ix_changes_new_definition_id ON changes (new_definition_id);
CREATE INDEX ix_changes_old_compiled_id ON changes (old_compiled_id);
CREATE INDEX ix_changes_new_compiled_id ON changes (new_compiled_id);
CREATE UNIQUE INDEX ix_label_keys_purpose ON label_keys (purpose);
CREATE UNIQUE INDEX ix_personal_columns_scope_id_unique_id_name ON personal_columns (scope_id, unique_id, name);
CREATE INDEX ix_series_properties_resource_id ON series_properties (resource_id);
CREATE UNIQUE INDEX ix_series_resource_id_digest ON series (resource_id, digest);
CREATE INDEX ix_verdicts_bad ON verdicts (check_id) WHERE state IN ('anomalous', 'shifted');
CREATE INDEX ix_point_details_resource_id_measured_at ON point_details (resource_id, measured_at);
CREATE INDEX ix_verdict_forms_check_id ON verdict_forms (check_id);
CREATE UNIQUE INDEX ix_profiles_resource_id ON profiles (resource_id);
CREATE UNIQUE INDEX ix_sessions_digest ON sessions (digest);
CREATE INDEX ix_results_invocation_key ON results (invocation_key);
CREATE INDEX ix_results_check_id_at ON results (check_id, at);
CREATE VIEW dbt_models AS SELECT definitions.unique_id AS unique_id, definitions.alias AS alias, definitions.checksum AS checksum, definitions.materialization AS materialization, definitions.tags AS tags, definitions.meta AS meta, definitions.owners AS owner, definitions."database" AS database_name, definitions.schema AS schema_name, nodes.macros AS depends_on_macros, definitions.parents AS depends_on_nodes, definitions.description AS description, definitions.name AS name, definitions.package AS package_name, definitions.original_path AS original_path, definitions.path AS path, definitions.patch_path AS patch_path, substr(definitions.first_seen_at, 1, 19) AS generated_at, definitions.digest AS metadata_hash, definitions.unique_key AS unique_key, definitions.incremental_strategy AS incremental_strategy, definitions.group_name AS group_name, definitions.access AS access, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM nodes JOIN definitions ON nodes.definition_id = definitions.id JOIN scopes ON nodes.scope_id = scopes.id 
WHERE nodes.state = 'live' AND nodes.type = 'model';
CREATE VIEW dbt_snapshots AS SELECT definitions.unique_id AS unique_id, definitions.alias AS alias, definitions.checksum AS checksum, definitions.materialization AS materialization, definitions.tags AS tags, definitions.meta AS meta, definitions.owners AS owner, definitions."database" AS database_name, definitions.schema AS schema_name, nodes.macros AS depends_on_macros, definitions.parents AS depends_on_nodes, definitions.description AS description, definitions.name AS name, definitions.package AS package_name, definitions.original_path AS original_path, definitions.path AS path, definitions.patch_path AS patch_path, substr(definitions.first_seen_at, 1, 19) AS generated_at, definitions.digest AS metadata_hash, definitions.unique_key AS unique_key, definitions.incremental_strategy AS incremental_strategy, definitions.group_name AS group_name, definitions.access AS access, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM nodes JOIN definitions ON nodes.definition_id = definitions.id JOIN scopes ON nodes.scope_id = scopes.id 
WHERE nodes.state = 'live' AND nodes.type = 'snapshot';
CREATE VIEW dbt_seeds AS SELECT definitions.unique_id AS unique_id, definitions.alias AS alias, definitions.checksum AS checksum, definitions.tags AS tags, definitions.meta AS meta, definitions.owners AS owner, definitions."database" AS database_name, definitions.schema AS schema_name, definitions.description AS description, definitions.name AS name, definitions.package AS package_name, definitions.original_path AS original_path, definitions.path AS path, substr(definitions.first_seen_at, 1, 19) AS generated_at, definitions.digest AS metadata_hash, definitions.group_name AS group_name, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM nodes JOIN definitions ON nodes.definition_id = definitions.id JOIN scopes ON nodes.scope_id = scopes.id 
WHERE nodes.state = 'live' AND nodes.type = 'seed';
CREATE VIEW dbt_sources AS SELECT definitions.unique_id AS unique_id, definitions."database" AS database_name, definitions.schema AS schema_name, definitions.source_name AS source_name, definitions.name AS name, definitions.table_name AS identifier, definitions.loaded_at_field AS loaded_at_field, definitions.warn_after AS freshness_warn_after, definitions.error_after AS freshness_error_after, definitions.freshness_filter AS freshness_filter, CAST('Checks that the source''s newest row is no older than its thresholds allow.' AS TEXT) AS freshness_description, definitions.relation_name AS relation_name, definitions.tags AS tags, definitions.meta AS meta, definitions.owners AS owner, definitions.package AS package_name, definitions.original_path AS original_path, definitions.path AS path, definitions.source_description AS source_description, definitions.description AS description, substr(definitions.first_seen_at, 1, 19) AS generated_at, definitions.digest AS metadata_hash, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM nodes JOIN definitions ON nodes.definition_id = definitions.id JOIN scopes ON nodes.scope_id = scopes.id 
WHERE nodes.state = 'live' AND nodes.type = 'source';
CREATE VIEW dbt_exposures AS SELECT definitions.unique_id AS unique_id, definitions.name AS name, definitions.maturity AS maturity, definitions.subtype AS type, definitions.owner_email AS owner_email, definitions.owner_name AS owner_name, definitions.url AS url, nodes.macros AS depends_on_macros, definitions.parents AS depends_on_nodes, CAST(NULL AS TEXT) AS depends_on_columns, definitions.description AS description, definitions.tags AS tags, definitions.meta AS meta, definitions.package AS package_name, definitions.original_path AS original_path, definitions.path AS path, substr(definitions.first_seen_at, 1, 19) AS generated_at, definitions.digest AS metadata_hash, definitions.label AS label, CAST(NULL AS TEXT) AS raw_queries, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM nodes JOIN definitions ON nodes.definition_id = definitions.id JOIN scopes ON nodes.scope_id = scopes.id 
WHERE nodes.state = 'live' AND nodes.type = 'exposure';
CREATE VIEW dbt_groups AS SELECT definitions.unique_id AS unique_id, definitions.name AS name, definitions.owner_email AS owner_email, definitions.owner_name AS owner_name, substr(definitions.first_seen_at, 1, 19) AS generated_at, definitions.digest AS metadata_hash, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM nodes JOIN definitions ON nodes.definition_id = definitions.id JOIN scopes ON nodes.scope_id = scopes.id 
WHERE nodes.state = 'live' AND nodes.type = 'group';
CREATE VIEW dbt_metrics AS SELECT definitions.unique_id AS unique_id, definitions.name AS name, definitions.label AS label, definitions.metric_model AS model, definitions.subtype AS type, definitions.code AS sql, definitions.metric_time_column AS timestamp, definitions.metric_filters AS filters, definitions.metric_grains AS time_grains, definitions.metric_dimensions AS dimensions, nodes.macros AS depends_on_macros, definitions.parents AS depends_on_nodes, definitions.description AS description, definitions.tags AS tags, definitions.meta AS meta, definitions.package AS package_name, definitions.original_path AS original_path, definitions.path AS path, substr(definitions.first_seen_at, 1, 19) AS generated_at, definitions.digest AS metadata_hash, definitions.group_name AS group_name, definitions.owners AS owner, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM nodes JOIN definitions ON nodes.definition_id = definitions.id JOIN scopes ON nodes.scope_id = scopes.id 
WHERE nodes.state = 'live' AND nodes.type = 'metric';
CREATE VIEW dbt_tests AS SELECT definitions.unique_id AS unique_id, definitions."database" AS database_name, definitions.schema AS schema_name, definitions.name AS name, definitions.short_name AS short_name, definitions.alias AS alias, definitions.column_name AS test_column_name, definitions.severity AS severity, definitions.warn_if AS warn_if, definitions.error_if AS error_if, definitions.arguments AS test_params, definitions.namespace AS test_namespace, definitions.generic_name AS test_original_name, definitions.tags AS tags, definitions.parent_tags AS model_tags, definitions.subject_owners AS model_owners, definitions.meta AS meta, nodes.macros AS depends_on_macros, definitions.parents AS depends_on_nodes, definitions.subject AS parent_model_unique_id, coalesce(definitions.description, CASE definitions.generic_name WHEN 'not_null' THEN 'Fails if the column holds a null.' WHEN 'unique' THEN 'Fails if a value occurs in the column more than once.' WHEN 'accepted_values' THEN 'Fails if the column holds a value that is not in the given list.' WHEN 'relationships' THEN 'Fails if a value in the column has no match in the table that it refers to.' END) AS description, definitions.package AS package_name, CASE WHEN (definitions.namespace = 'dbt_expectations') THEN 'expectation' WHEN (definitions.generic_name IS NOT NULL) THEN 'generic' WHEN (definitions.id IS NOT NULL) THEN 'singular' END AS type, definitions.original_path AS original_path, definitions.path AS path, substr(definitions.first_seen_at, 1, 19) AS generated_at, definitions.digest AS metadata_hash, coalesce(definitions.quality_dimension, CASE WHEN (definitions.generic_name IN ('not_null', 'not_empty_string', 'at_least_one', 'not_null_proportion', 'volume_anomalies', 'dimension_anomalies')) THEN 'completeness' WHEN (definitions.generic_name IN ('unique', 'unique_combination_of_columns')) THEN 'uniqueness' WHEN (definitions.generic_name IN ('accepted_values', 'accepted_range', 'not_accepted_values', 'not_constant', 'schema_changes', 'schema_changes_from_baseline', 'json_schema', 'exposure_schema_validity')) THEN 'validity' WHEN (definitions.generic_name IN ('relationships', 'relationships_where', 'equal_rowcount', 'fewer_rows_than', 'cardinality_equality', 'equality')) THEN 'consistency' WHEN (definitions.generic_name IN ('expression_is_true', 'sequential_values', 'mutually_exclusive_ranges')) THEN 'accuracy' WHEN (definitions.generic_name IN ('recency', 'freshness_anomalies', 'event_freshness_anomalies')) THEN 'freshness' END) AS quality_dimension, definitions.group_name AS group_name, compiled_code.code AS compiled_code, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM nodes JOIN definitions ON nodes.definition_id = definitions.id JOIN scopes ON nodes.scope_id = scopes.id LEFT OUTER JOIN compiled_code ON nodes.compiled_id = compiled_code.id 
WHERE nodes.state = 'live' AND nodes.type = 'test';
CREATE VIEW dbt_columns AS SELECT 'column.' || definitions.unique_id || '.' || definition_columns.name AS unique_id, definitions.unique_id AS parent_unique_id, definition_columns.name AS name, definition_columns.data_type AS data_type, definition_columns.tags AS tags, definition_columns.meta AS meta, definitions."database" AS database_name, definitions.schema AS schema_name, definitions.alias AS table_name, definition_columns.description AS description, definitions.type AS resource_type, substr(definitions.first_seen_at, 1, 19) AS generated_at, definitions.digest AS metadata_hash, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM nodes JOIN definitions ON nodes.definition_id = definitions.id JOIN scopes ON nodes.scope_id = scopes.id JOIN definition_columns ON definition_columns.definition_id = definitions.id 
WHERE nodes.state = 'live' AND (definition_columns.description IS NOT NULL OR length(definition_columns.tags) > 2 OR length(definition_columns.meta) > 2);
CREATE VIEW dbt_invocations AS SELECT invocations.invocation_id AS invocation_id, invocations.job_id AS job_id, invocations.job_name AS job_name, invocations.job_run_id AS job_run_id, substr(invocations.started_at, 1, 19) AS run_started_at, substr(invocations.finished_at, 1, 19) AS run_completed_at, substr(invocations.finished_at, 1, 19) AS generated_at, invocations.finished_at AS created_at, invocations.command AS command, invocations.dbt_version AS dbt_version, json_extract(invocations.imported, '$.' || 'elementary_version') AS elementary_version, invocations.full_refresh AS full_refresh, invocations.vars AS invocation_vars, coalesce(json_extract(invocations.imported, '$.' || 'vars'), CAST(invocations.vars AS TEXT)) AS vars, invocations.target_name AS target_name, json_extract(invocations.imported, '$.' || 'target_database') AS target_database, json_extract(invocations.imported, '$.' || 'target_schema') AS target_schema, invocations.profile_name AS target_profile_name, invocations.threads AS threads, invocations.selected AS selected, invocations.selector AS yaml_selector, invocations.project_id AS project_id, coalesce(invocations.project_name, scopes.project) AS project_name, invocations.env AS env, invocations.env_id AS env_id, invocations.cause_category AS cause_category, invocations.cause AS cause, invocations.pull_request_id AS pull_request_id, invocations.git_sha AS git_sha, invocations.orchestrator AS orchestrator, invocations.dbt_user AS dbt_user, invocations.job_url AS job_url, invocations.job_run_url AS job_run_url, invocations.account_id AS account_id, json_extract(invocations.imported, '$.' || 'target_adapter_specific_fields') AS target_adapter_specific_fields, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM invocations JOIN scopes ON invocations.scope_id = scopes.id;
CREATE VIEW job_run_results AS SELECT invocations.job_name AS name, invocations.job_id AS id, invocations.job_run_id AS run_id, (substr(min(invocations.started_at), 1, 19) || '.000000') AS run_started_at, (substr(max(invocations.finished_at), 1, 19) || '.000000') AS run_completed_at, round((julianday((substr(max(invocations.finished_at), 1, 19) || '.000000')) - julianday((substr(min(invocations.started_at), 1, 19) || '.000000'))) * 86400) AS run_execution_time, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM invocations JOIN scopes ON invocations.scope_id = scopes.id 
WHERE invocations.job_id IS NOT NULL OR invocations.job_name IS NOT NULL GROUP BY scopes.project, scopes.environment, invocations.job_name, invocations.job_id, invocations.job_run_id, coalesce(invocations.job_run_id, invocations.invocation_id);
CREATE VIEW dbt_run_results AS SELECT invocations.invocation_id || '.' || coalesce(definition_then.unique_id, nodes.unique_id) AS model_execution_id, coalesce(definition_then.unique_id, nodes.unique_id) AS unique_id, invocations.invocation_id AS invocation_id, substr(invocations.finished_at, 1, 19) AS generated_at, invocations.finished_at AS created_at, coalesce(definition_then.name, nodes.name) AS name, results.message AS message, results.status AS status, nodes.type AS resource_type, results.execution_time AS execution_time, (replace((datetime((results.at - results.execute_started_lead + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at - results.execute_started_lead + 62135596800000000, -6)), ' ', 'T') || 'Z') AS execute_started_at, (replace((datetime((results.at - results.execute_completed_lead + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at - results.execute_completed_lead + 62135596800000000, -6)), ' ', 'T') || 'Z') AS execute_completed_at, (replace((datetime((results.at - results.compile_started_lead + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at - results.compile_started_lead + 62135596800000000, -6)), ' ', 'T') || 'Z') AS compile_started_at, (replace((datetime((results.at - results.compile_completed_lead + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at - results.compile_completed_lead + 62135596800000000, -6)), ' ', 'T') || 'Z') AS compile_completed_at, results.rows_affected AS rows_affected, invocations.full_refresh AS full_refresh, compiled_code.code AS compiled_code, results.failures AS failures, results.query_id AS query_id, results.thread_id AS thread_id, definition_then.materialization AS materialization, results.adapter_response AS adapter_response, definition_then.group_name AS group_name, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM invocations JOIN scopes ON invocations.scope_id = scopes.id JOIN results ON results.invocation_key = invocations.id JOIN nodes ON results.node_id = nodes.id LEFT OUTER JOIN definitions AS definition_then ON definition_then.id = coalesce(results.definition_id, nodes.definition_id) LEFT OUTER JOIN definitions AS definition_now ON definition_now.id = nodes.definition_id LEFT OUTER JOIN compiled_code ON results.compiled_id = compiled_code.id;
CREATE VIEW model_run_results AS SELECT ranked.model_execution_id, ranked.unique_id, ranked.invocation_id, ranked.query_id, ranked.name, ranked.generated_at, ranked.status, ranked.full_refresh, ranked.message, ranked.execution_time, ranked.execute_started_at, ranked.execute_completed_at, ranked.compile_started_at, ranked.compile_completed_at, ranked.compiled_code, ranked.adapter_response, ranked.thread_id, ranked.group_name, ranked.database_name, ranked.schema_name, ranked.materialization, ranked.tags, ranked.package_name, ranked.path, ranked.original_path, ranked.owner, ranked.alias, ranked.model_invocation_reverse_index, (SELECT booleans.value 
FROM booleans 
WHERE booleans.value = (ranked.from_first = 1)) AS is_the_first_invocation_of_the_day, (SELECT booleans.value 
FROM booleans 
WHERE booleans.value = (ranked.from_last = 1)) AS is_the_last_invocation_of_the_day, ranked.riverhead_project, ranked.riverhead_environment 
FROM (SELECT invocations.invocation_id || '.' || coalesce(definition_then.unique_id, nodes.unique_id) AS model_execution_id, coalesce(definition_then.unique_id, nodes.unique_id) AS unique_id, invocations.invocation_id AS invocation_id, results.query_id AS query_id, coalesce(definition_then.name, nodes.name) AS name, substr(invocations.finished_at, 1, 19) AS generated_at, results.status AS status, invocations.full_refresh AS full_refresh, results.message AS message, results.execution_time AS execution_time, (replace((datetime((results.at - results.execute_started_lead + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at - results.execute_started_lead + 62135596800000000, -6)), ' ', 'T') || 'Z') AS execute_started_at, (replace((datetime((results.at - results.execute_completed_lead + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at - results.execute_completed_lead + 62135596800000000, -6)), ' ', 'T') || 'Z') AS execute_completed_at, (replace((datetime((results.at - results.compile_started_lead + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at - results.compile_started_lead + 62135596800000000, -6)), ' ', 'T') || 'Z') AS compile_started_at, (replace((datetime((results.at - results.compile_completed_lead + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at - results.compile_completed_lead + 62135596800000000, -6)), ' ', 'T') || 'Z') AS compile_completed_at, compiled_code.code AS compiled_code, results.adapter_response AS adapter_response, results.thread_id AS thread_id, definition_then.group_name AS group_name, definition_now."database" AS database_name, definition_now.schema AS schema_name, definition_now.materialization AS materialization, definition_now.tags AS tags, definition_now.package AS package_name, definition_now.path AS path, definition_now.original_path AS original_path, definition_now.owners AS owner, definition_now.alias AS alias, row_number() OVER (PARTITION BY nodes.id ORDER BY invocations.finished_at DESC, invocations.id DESC) AS model_invocation_reverse_index, dense_rank() OVER (PARTITION BY invocations.scope_id, substr(invocations.finished_at, 1, 10) ORDER BY invocations.finished_at, invocations.id) AS from_first, dense_rank() OVER (PARTITION BY invocations.scope_id, substr(invocations.finished_at, 1, 10) ORDER BY invocations.finished_at DESC, invocations.id DESC) AS from_last, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM invocations JOIN scopes ON invocations.scope_id = scopes.id JOIN results ON results.invocation_key = invocations.id JOIN nodes ON results.node_id = nodes.id LEFT OUTER JOIN definitions AS definition_then ON definition_then.id = coalesce(results.definition_id, nodes.definition_id) LEFT OUTER JOIN definitions AS definition_now ON definition_now.id = nodes.definition_id LEFT OUTER JOIN compiled_code ON results.compiled_id = compiled_code.id 
WHERE nodes.type IN ('model')) AS ranked;
CREATE VIEW snapshot_run_results AS SELECT invocations.invocation_id || '.' || coalesce(definition_then.unique_id, nodes.unique_id) AS model_execution_id, coalesce(definition_then.unique_id, nodes.unique_id) AS unique_id, invocations.invocation_id AS invocation_id, results.query_id AS query_id, coalesce(definition_then.name, nodes.name) AS name, substr(invocations.finished_at, 1, 19) AS generated_at, results.status AS status, invocations.full_refresh AS full_refresh, results.message AS message, results.execution_time AS execution_time, (replace((datetime((results.at - results.execute_started_lead + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at - results.execute_started_lead + 62135596800000000, -6)), ' ', 'T') || 'Z') AS execute_started_at, (replace((datetime((results.at - results.execute_completed_lead + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at - results.execute_completed_lead + 62135596800000000, -6)), ' ', 'T') || 'Z') AS execute_completed_at, (replace((datetime((results.at - results.compile_started_lead + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at - results.compile_started_lead + 62135596800000000, -6)), ' ', 'T') || 'Z') AS compile_started_at, (replace((datetime((results.at - results.compile_completed_lead + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at - results.compile_completed_lead + 62135596800000000, -6)), ' ', 'T') || 'Z') AS compile_completed_at, compiled_code.code AS compiled_code, results.adapter_response AS adapter_response, results.thread_id AS thread_id, definition_then.group_name AS group_name, definition_now."database" AS database_name, definition_now.schema AS schema_name, definition_now.materialization AS materialization, definition_now.tags AS tags, definition_now.package AS package_name, definition_now.path AS path, definition_now.original_path AS original_path, definition_now.owners AS owner, definition_now.alias AS alias, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM invocations JOIN scopes ON invocations.scope_id = scopes.id JOIN results ON results.invocation_key = invocations.id JOIN nodes ON results.node_id = nodes.id LEFT OUTER JOIN definitions AS definition_then ON definition_then.id = coalesce(results.definition_id, nodes.definition_id) LEFT OUTER JOIN definitions AS definition_now ON definition_now.id = nodes.definition_id LEFT OUTER JOIN compiled_code ON results.compiled_id = compiled_code.id 
WHERE nodes.type IN ('snapshot');
CREATE VIEW seed_run_results AS SELECT invocations.invocation_id || '.' || coalesce(definition_then.unique_id, nodes.unique_id) AS model_execution_id, coalesce(definition_then.unique_id, nodes.unique_id) AS unique_id, invocations.invocation_id AS invocation_id, results.query_id AS query_id, coalesce(definition_then.name, nodes.name) AS name, substr(invocations.finished_at, 1, 19) AS generated_at, results.status AS status, invocations.full_refresh AS full_refresh, results.message AS message, results.execution_time AS execution_time, (replace((datetime((results.at - results.execute_started_lead + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at - results.execute_started_lead + 62135596800000000, -6)), ' ', 'T') || 'Z') AS execute_started_at, (replace((datetime((results.at - results.execute_completed_lead + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at - results.execute_completed_lead + 62135596800000000, -6)), ' ', 'T') || 'Z') AS execute_completed_at, (replace((datetime((results.at - results.compile_started_lead + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at - results.compile_started_lead + 62135596800000000, -6)), ' ', 'T') || 'Z') AS compile_started_at, (replace((datetime((results.at - results.compile_completed_lead + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at - results.compile_completed_lead + 62135596800000000, -6)), ' ', 'T') || 'Z') AS compile_completed_at, compiled_code.code AS compiled_code, results.adapter_response AS adapter_response, results.thread_id AS thread_id, definition_then.group_name AS group_name, definition_now."database" AS database_name, definition_now.schema AS schema_name, definition_now.materialization AS materialization, definition_now.tags AS tags, definition_now.package AS package_name, definition_now.path AS path, definition_now.original_path AS original_path, definition_now.owners AS owner, definition_now.alias AS alias, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM invocations JOIN scopes ON invocations.scope_id = scopes.id JOIN results ON results.invocation_key = invocations.id JOIN nodes ON results.node_id = nodes.id LEFT OUTER JOIN definitions AS definition_then ON definition_then.id = coalesce(results.definition_id, nodes.definition_id) LEFT OUTER JOIN definitions AS definition_now ON definition_now.id = nodes.definition_id LEFT OUTER JOIN compiled_code ON results.compiled_id = compiled_code.id 
WHERE nodes.type IN ('seed');
CREATE VIEW dbt_source_freshness_results AS SELECT invocations.invocation_id || '.' || coalesce(definition_then.unique_id, nodes.unique_id) AS source_freshness_execution_id, coalesce(definition_then.unique_id, nodes.unique_id) AS unique_id, results.max_loaded_at AS max_loaded_at, results.snapshotted_at AS snapshotted_at, substr(invocations.finished_at, 1, 19) AS generated_at, invocations.finished_at AS created_at, results.age_seconds AS max_loaded_at_time_ago_in_s, results.status AS status, results.message AS error, (replace((datetime((results.at - results.compile_started_lead + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at - results.compile_started_lead + 62135596800000000, -6)), ' ', 'T') || 'Z') AS compile_started_at, (replace((datetime((results.at - results.compile_completed_lead + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at - results.compile_completed_lead + 62135596800000000, -6)), ' ', 'T') || 'Z') AS compile_completed_at, (replace((datetime((results.at - results.execute_started_lead + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at - results.execute_started_lead + 62135596800000000, -6)), ' ', 'T') || 'Z') AS execute_started_at, (replace((datetime((results.at - results.execute_completed_lead + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at - results.execute_completed_lead + 62135596800000000, -6)), ' ', 'T') || 'Z') AS execute_completed_at, invocations.invocation_id AS invocation_id, results.warn_after AS warn_after, results.error_after AS error_after, results.freshness_filter AS filter, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM invocations JOIN scopes ON invocations.scope_id = scopes.id JOIN results ON results.invocation_key = invocations.id JOIN nodes ON results.node_id = nodes.id LEFT OUTER JOIN definitions AS definition_then ON definition_then.id = coalesce(results.definition_id, nodes.definition_id) LEFT OUTER JOIN definitions AS definition_now ON definition_now.id = nodes.definition_id LEFT OUTER JOIN compiled_code ON results.compiled_id = compiled_code.id 
WHERE nodes.type IN ('source');
CREATE VIEW elementary_test_results AS SELECT coalesce(result_parts.public_id, invocations.invocation_id || '.' || coalesce(definition_then.unique_id, nodes.unique_id)) AS id, result_parts.issue_id AS data_issue_id, invocations.invocation_id || '.' || coalesce(definition_then.unique_id, nodes.unique_id) AS test_execution_id, coalesce(definition_then.unique_id, nodes.unique_id) AS test_unique_id, definition_then.subject AS model_unique_id, invocations.invocation_id AS invocation_id, (substr((datetime((results.at + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at + 62135596800000000, -6)), 1, 19) || '.000000') AS detected_at, invocations.finished_at AS created_at, definition_then."database" AS database_name, definition_then.schema AS schema_name, definition_then.table_name AS table_name, coalesce(result_parts.column_name, definition_then.column_name) AS column_name, coalesce(result_parts.test_type, 'dbt_test') AS test_type, coalesce(result_parts.subtype, CASE WHEN (definition_then.namespace = 'dbt_expectations') THEN 'expectation' WHEN (definition_then.generic_name IS NOT NULL) THEN 'generic' WHEN (definition_then.id IS NOT NULL) THEN 'singular' END) AS test_sub_type, coalesce(result_parts.message, results.message) AS test_results_description, coalesce(CAST(definition_then.subject_owners AS TEXT), '[]') AS owners, coalesce(CAST(definition_then.all_tags AS TEXT), '[]') AS tags, compiled_code.code AS test_results_query, result_parts.other AS other, coalesce(definition_then.name, nodes.name) AS test_name, definition_then.arguments AS test_params, definition_then.severity AS severity, coalesce(result_parts.outcome, CASE WHEN (results.outcome = 'pass') THEN 'pass' ELSE results.status END) AS status, coalesce(result_parts.failures, results.failures) AS failures, coalesce(definition_then.short_name, nodes.name) AS test_short_name, definition_then.alias AS test_alias, CAST(NULL AS TEXT) AS result_rows, coalesce(results.failed_row_count, CASE WHEN (definition_then.generic_name IN ('not_null', 'relationships') AND definition_then.namespace IS NULL) THEN results.failures END) AS failed_row_count, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM invocations JOIN scopes ON invocations.scope_id = scopes.id JOIN results ON results.invocation_key = invocations.id JOIN nodes ON results.node_id = nodes.id LEFT OUTER JOIN definitions AS definition_then ON definition_then.id = coalesce(results.definition_id, nodes.definition_id) LEFT OUTER JOIN definitions AS definition_now ON definition_now.id = nodes.definition_id LEFT OUTER JOIN compiled_code ON results.compiled_id = compiled_code.id LEFT OUTER JOIN result_parts ON result_parts.result_id = results.id 
WHERE nodes.type = 'test' UNION ALL SELECT coalesce(CASE WHEN (results.parts_of IS NULL) THEN result_parts.public_id ELSE invocations.invocation_id || '.' || result_parts.public_id END, invocations.invocation_id || '.' || monitors.public_id) AS id, result_parts.issue_id AS data_issue_id, invocations.invocation_id || '.' || monitors.public_id AS test_execution_id, monitors.public_id AS test_unique_id, resources.public_id AS model_unique_id, invocations.invocation_id AS invocation_id, (substr((datetime((results.at + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at + 62135596800000000, -6)), 1, 19) || '.000000') AS detected_at, (datetime((results.at + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at + 62135596800000000, -6)) AS created_at, coalesce(subject."database", resources.database_key) AS database_name, coalesce(subject.schema, resources.schema_key) AS schema_name, coalesce(subject.table_name, resources.name) AS table_name, coalesce(result_parts.column_name, monitors.column_name) AS column_name, CASE monitors.type WHEN 'volume' THEN 'anomaly_detection' WHEN 'freshness' THEN 'anomaly_detection' WHEN 'event_freshness' THEN 'anomaly_detection' WHEN 'dimension' THEN 'anomaly_detection' WHEN 'segments' THEN 'anomaly_detection' WHEN 'columns' THEN 'anomaly_detection' WHEN 'volume_change' THEN 'dbt_test' WHEN 'deadline' THEN 'dbt_test' WHEN 'schema' THEN 'schema_change' WHEN 'declared_schema' THEN 'schema_change' WHEN 'business' THEN 'dbt_test' ELSE 'dbt_test' END AS test_type, coalesce(result_parts.subtype, 'generic') AS test_sub_type, coalesce(result_parts.message, results.message) AS test_results_description, coalesce(CAST(subject.owners AS TEXT), '[]') AS owners, coalesce(CAST(coalesce(declaring_test.all_tags, subject.tags) AS TEXT), '[]') AS tags, CAST(NULL AS TEXT) AS test_results_query, result_parts.other AS other, monitors.name AS test_name, coalesce(declaring_test.arguments, monitors.declared) AS test_params, coalesce(declaring_test.severity, json_extract(monitors.declared, '$.' || 'severity'), 'ERROR') AS severity, CASE WHEN (coalesce(result_parts.outcome, results.outcome) IN ('learning')) THEN 'skipped' ELSE coalesce(result_parts.outcome, results.outcome) END AS status, coalesce(result_parts.failures, results.failures) AS failures, coalesce(declaring_test.short_name, monitors.type) AS test_short_name, coalesce(declaring_test.alias, monitors.name) AS test_alias, CAST(NULL AS TEXT) AS result_rows, CAST(CAST(NULL AS TEXT) AS BIGINT) AS failed_row_count, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM invocations JOIN scopes ON invocations.scope_id = scopes.id JOIN results ON results.invocation_key = invocations.id JOIN monitors ON monitors.check_id = results.check_id JOIN checks ON checks.id = results.check_id JOIN resources ON resources.id = checks.resource_id LEFT OUTER JOIN result_parts ON result_parts.result_id = coalesce(results.parts_of, results.id) LEFT OUTER JOIN definitions AS subject ON subject.id = results.definition_id LEFT OUTER JOIN nodes ON nodes.id = monitors.test_id LEFT OUTER JOIN definitions AS declaring_test ON declaring_test.id = nodes.definition_id;
CREATE VIEW test_result_rows AS SELECT coalesce(result_parts.public_id, invocations.invocation_id || '.' || coalesce(definition_then.unique_id, nodes.unique_id)) AS elementary_test_results_id, samples.content AS result_row, (substr((datetime((results.at + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at + 62135596800000000, -6)), 1, 19) || '.000000') AS detected_at, invocations.finished_at AS created_at, samples.position AS row_index, coalesce(result_parts.test_type, 'dbt_test') AS test_type, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM invocations JOIN scopes ON invocations.scope_id = scopes.id JOIN results ON results.invocation_key = invocations.id JOIN nodes ON results.node_id = nodes.id LEFT OUTER JOIN definitions AS definition_then ON definition_then.id = coalesce(results.definition_id, nodes.definition_id) LEFT OUTER JOIN definitions AS definition_now ON definition_now.id = nodes.definition_id LEFT OUTER JOIN compiled_code ON results.compiled_id = compiled_code.id LEFT OUTER JOIN result_parts ON result_parts.result_id = results.id JOIN samples ON samples.result_id = results.id AND (samples.part_id IS NULL OR samples.part_id = result_parts.public_id) UNION ALL SELECT coalesce(CASE WHEN (results.parts_of IS NULL) THEN result_parts.public_id ELSE invocations.invocation_id || '.' || result_parts.public_id END, invocations.invocation_id || '.' || monitors.public_id) AS elementary_test_results_id, samples.content AS result_row, (substr((datetime((results.at + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at + 62135596800000000, -6)), 1, 19) || '.000000') AS detected_at, (datetime((results.at + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at + 62135596800000000, -6)) AS created_at, samples.position AS row_index, CASE monitors.type WHEN 'volume' THEN 'anomaly_detection' WHEN 'freshness' THEN 'anomaly_detection' WHEN 'event_freshness' THEN 'anomaly_detection' WHEN 'dimension' THEN 'anomaly_detection' WHEN 'segments' THEN 'anomaly_detection' WHEN 'columns' THEN 'anomaly_detection' WHEN 'volume_change' THEN 'dbt_test' WHEN 'deadline' THEN 'dbt_test' WHEN 'schema' THEN 'schema_change' WHEN 'declared_schema' THEN 'schema_change' WHEN 'business' THEN 'dbt_test' ELSE 'dbt_test' END AS test_type, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM invocations JOIN scopes ON invocations.scope_id = scopes.id JOIN results ON results.invocation_key = invocations.id JOIN monitors ON monitors.check_id = results.check_id JOIN checks ON checks.id = results.check_id JOIN resources ON resources.id = checks.resource_id LEFT OUTER JOIN result_parts ON result_parts.result_id = coalesce(results.parts_of, results.id) LEFT OUTER JOIN definitions AS subject ON subject.id = results.definition_id LEFT OUTER JOIN nodes ON nodes.id = monitors.test_id LEFT OUTER JOIN definitions AS declaring_test ON declaring_test.id = nodes.definition_id JOIN samples ON samples.result_id = results.id AND (samples.part_id IS NULL OR samples.part_id = result_parts.public_id);
CREATE VIEW data_monitoring_metrics AS SELECT CASE length(points.public_id) WHEN 16 THEN lower(hex(points.public_id)) ELSE rtrim(CAST(points.public_id AS TEXT)) END AS id, series.full_table_name AS full_table_name, series.column_name AS column_name, CASE WHEN (series.dimension IS NOT NULL AND series.metric = 'row_count') THEN 'dimension' ELSE series.metric END AS metric_name, series.metric AS metric_type, points.value AS metric_value, point_details.source_value AS source_value, (datetime(CAST(round((points.bucket_end - points.hours * 3600) * 1e6) AS INTEGER) / 1000000, 'unixepoch') || '.' || substr('000000' || CAST(round((points.bucket_end - points.hours * 3600) * 1e6) AS INTEGER), -6)) AS bucket_start, (datetime(CAST(round((points.bucket_end) * 1e6) AS INTEGER) / 1000000, 'unixepoch') || '.' || substr('000000' || CAST(round((points.bucket_end) * 1e6) AS INTEGER), -6)) AS bucket_end, CAST(points.hours AS INTEGER) AS bucket_duration_hours, point_details.measured_at AS updated_at, series.dimension AS dimension, series.segment AS dimension_value, series_properties.properties AS metric_properties, point_details.measured_at AS created_at, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM points JOIN point_details ON point_details.id = points.detail_id JOIN series ON points.series_id = series.id JOIN scopes ON series.scope_id = scopes.id JOIN series_properties ON series.properties_id = series_properties.id;
CREATE VIEW metrics_anomaly_score AS SELECT CASE length(points.public_id) WHEN 16 THEN lower(hex(points.public_id)) ELSE rtrim(CAST(points.public_id AS TEXT)) END AS id, series.full_table_name AS full_table_name, series.column_name AS column_name, series.dimension AS dimension, series.segment AS dimension_value, CASE WHEN (series.dimension IS NOT NULL AND series.metric = 'row_count') THEN 'dimension' ELSE series.metric END AS metric_name, points.score / (1000.0 + 0.0) AS anomaly_score, points.value AS latest_metric_value, (datetime(CAST(round((points.bucket_end - points.hours * 3600) * 1e6) AS INTEGER) / 1000000, 'unixepoch') || '.' || substr('000000' || CAST(round((points.bucket_end - points.hours * 3600) * 1e6) AS INTEGER), -6)) AS bucket_start, (datetime(CAST(round((points.bucket_end) * 1e6) AS INTEGER) / 1000000, 'unixepoch') || '.' || substr('000000' || CAST(round((points.bucket_end) * 1e6) AS INTEGER), -6)) AS bucket_end, points.expected / (verdict_forms.scale + 0.0) AS training_avg, (CASE WHEN (points.score >= 0) THEN points.high - points.expected ELSE points.expected - points.low END / (verdict_forms.scale + 0.0)) / (verdict_forms.sensitivity + 0.0) AS training_stddev, point_details.trained_from AS training_start, (datetime(CAST(round((coalesce(points.bucket_end - points.hours * 3600, points.bucket_end)) * 1e6) AS INTEGER) / 1000000, 'unixepoch') || '.' || substr('000000' || CAST(round((coalesce(points.bucket_end - points.hours * 3600, points.bucket_end)) * 1e6) AS INTEGER), -6)) AS training_end, CAST(point_details.trained_on AS BIGINT) AS training_set_size, point_details.measured_at AS updated_at, (SELECT booleans.value 
FROM booleans 
WHERE booleans.value = (verdict_forms.state IN ('anomalous', 'shifted'))) AS is_anomaly, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM points JOIN point_details ON point_details.id = points.detail_id JOIN series ON points.series_id = series.id JOIN scopes ON series.scope_id = scopes.id JOIN series_properties ON series.properties_id = series_properties.id JOIN verdict_forms ON verdict_forms.id = points.form_id UNION ALL SELECT CASE length(points.public_id) WHEN 16 THEN lower(hex(points.public_id)) ELSE rtrim(CAST(points.public_id AS TEXT)) END AS id, series.full_table_name AS full_table_name, series.column_name AS column_name, series.dimension AS dimension, series.segment AS dimension_value, CASE WHEN (series.dimension IS NOT NULL AND series.metric = 'row_count') THEN 'dimension' ELSE series.metric END AS metric_name, verdicts.score AS anomaly_score, points.value AS latest_metric_value, (datetime(CAST(round((points.bucket_end - points.hours * 3600) * 1e6) AS INTEGER) / 1000000, 'unixepoch') || '.' || substr('000000' || CAST(round((points.bucket_end - points.hours * 3600) * 1e6) AS INTEGER), -6)) AS bucket_start, (datetime(CAST(round((points.bucket_end) * 1e6) AS INTEGER) / 1000000, 'unixepoch') || '.' || substr('000000' || CAST(round((points.bucket_end) * 1e6) AS INTEGER), -6)) AS bucket_end, verdicts.expected AS training_avg, verdicts.spread AS training_stddev, (datetime(CAST(round((verdicts.trained_from) * 1e6) AS INTEGER) / 1000000, 'unixepoch') || '.' || substr('000000' || CAST(round((verdicts.trained_from) * 1e6) AS INTEGER), -6)) AS training_start, (datetime(CAST(round((coalesce(points.bucket_end - points.hours * 3600, points.bucket_end)) * 1e6) AS INTEGER) / 1000000, 'unixepoch') || '.' || substr('000000' || CAST(round((coalesce(points.bucket_end - points.hours * 3600, points.bucket_end)) * 1e6) AS INTEGER), -6)) AS training_end, CAST(verdicts.trained_on AS BIGINT) AS training_set_size, point_details.measured_at AS updated_at, (SELECT booleans.value 
FROM booleans 
WHERE booleans.value = (verdicts.state IN ('anomalous', 'shifted'))) AS is_anomaly, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM points JOIN point_details ON point_details.id = points.detail_id JOIN series ON points.series_id = series.id JOIN scopes ON series.scope_id = scopes.id JOIN series_properties ON series.properties_id = series_properties.id JOIN verdicts ON verdicts.series_id = points.series_id AND verdicts.bucket_end = points.bucket_end;
CREATE VIEW anomaly_threshold_sensitivity AS SELECT series.full_table_name AS full_table_name, series.column_name AS column_name, CASE WHEN (series.dimension IS NOT NULL AND series.metric = 'row_count') THEN 'dimension' ELSE series.metric END AS metric_name, points.value AS latest_metric_value, points.expected / (verdict_forms.scale + 0.0) AS metric_avg, (CASE WHEN (points.score >= 0) THEN points.high - points.expected ELSE points.expected - points.low END / (verdict_forms.scale + 0.0)) / (verdict_forms.sensitivity + 0.0) AS metric_stddev, points.score / (1000.0 + 0.0) AS anomaly_score, (SELECT booleans.value 
FROM booleans 
WHERE booleans.value = (abs(points.score / (1000.0 + 0.0)) >= 1.5)) AS is_anomaly_1_5, (SELECT booleans.value 
FROM booleans 
WHERE booleans.value = (abs(points.score / (1000.0 + 0.0)) >= 2)) AS is_anomaly_2, (SELECT booleans.value 
FROM booleans 
WHERE booleans.value = (abs(points.score / (1000.0 + 0.0)) >= 2.5)) AS is_anomaly_2_5, (SELECT booleans.value 
FROM booleans 
WHERE booleans.value = (abs(points.score / (1000.0 + 0.0)) >= 3)) AS is_anomaly_3, (SELECT booleans.value 
FROM booleans 
WHERE booleans.value = (abs(points.score / (1000.0 + 0.0)) >= 3.5)) AS is_anomaly_3_5, (SELECT booleans.value 
FROM booleans 
WHERE booleans.value = (abs(points.score / (1000.0 + 0.0)) >= 4)) AS is_anomaly_4, (SELECT booleans.value 
FROM booleans 
WHERE booleans.value = (abs(points.score / (1000.0 + 0.0)) >= 4.5)) AS is_anomaly_4_5, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM points JOIN point_details ON point_details.id = points.detail_id JOIN series ON points.series_id = series.id JOIN scopes ON series.scope_id = scopes.id JOIN series_properties ON series.properties_id = series_properties.id JOIN verdict_forms ON verdict_forms.id = points.form_id 
WHERE abs(points.score / (1000.0 + 0.0)) >= 1.5 UNION ALL SELECT series.full_table_name AS full_table_name, series.column_name AS column_name, CASE WHEN (series.dimension IS NOT NULL AND series.metric = 'row_count') THEN 'dimension' ELSE series.metric END AS metric_name, points.value AS latest_metric_value, verdicts.expected AS metric_avg, verdicts.spread AS metric_stddev, verdicts.score AS anomaly_score, (SELECT booleans.value 
FROM booleans 
WHERE booleans.value = (abs(verdicts.score) >= 1.5)) AS is_anomaly_1_5, (SELECT booleans.value 
FROM booleans 
WHERE booleans.value = (abs(verdicts.score) >= 2)) AS is_anomaly_2, (SELECT booleans.value 
FROM booleans 
WHERE booleans.value = (abs(verdicts.score) >= 2.5)) AS is_anomaly_2_5, (SELECT booleans.value 
FROM booleans 
WHERE booleans.value = (abs(verdicts.score) >= 3)) AS is_anomaly_3, (SELECT booleans.value 
FROM booleans 
WHERE booleans.value = (abs(verdicts.score) >= 3.5)) AS is_anomaly_3_5, (SELECT booleans.value 
FROM booleans 
WHERE booleans.value = (abs(verdicts.score) >= 4)) AS is_anomaly_4, (SELECT booleans.value 
FROM booleans 
WHERE booleans.value = (abs(verdicts.score) >= 4.5)) AS is_anomaly_4_5, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM points JOIN point_details ON point_details.id = points.detail_id JOIN series ON points.series_id = series.id JOIN scopes ON series.scope_id = scopes.id JOIN series_properties ON series.properties_id = series_properties.id JOIN verdicts ON verdicts.series_id = points.series_id AND verdicts.bucket_end = points.bucket_end 
WHERE abs(verdicts.score) >= 1.5;
CREATE VIEW monitors_runs AS SELECT series.full_table_name AS full_table_name, series.column_name AS column_name, CASE WHEN (series.dimension IS NOT NULL AND series.metric = 'row_count') THEN 'dimension' ELSE series.metric END AS metric_name, series_properties.properties AS metric_properties, (datetime(CAST(round((max(points.bucket_end)) * 1e6) AS INTEGER) / 1000000, 'unixepoch') || '.' || substr('000000' || CAST(round((max(points.bucket_end)) * 1e6) AS INTEGER), -6)) AS last_bucket_end, (datetime(CAST(round((min(points.bucket_end)) * 1e6) AS INTEGER) / 1000000, 'unixepoch') || '.' || substr('000000' || CAST(round((min(points.bucket_end)) * 1e6) AS INTEGER), -6)) AS first_bucket_end, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM points JOIN point_details ON point_details.id = points.detail_id JOIN series ON points.series_id = series.id JOIN scopes ON series.scope_id = scopes.id JOIN series_properties ON series.properties_id = series_properties.id GROUP BY scopes.project, scopes.environment, series.full_table_name, series.column_name, series.metric, series_properties.properties, series.dimension;
CREATE VIEW schema_columns_snapshot AS SELECT schema_columns.public_id AS column_state_id, schema_columns.full_table_name || '.' || upper(schema_columns.name) AS full_column_name, schema_columns.full_table_name AS full_table_name, schema_columns.name AS column_name, schema_columns.data_type AS data_type, schema_columns.is_new AS is_new, (substr(schema_columns.at, 1, 19) || '.000000') AS detected_at, schema_columns.at AS created_at, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM schema_columns JOIN scopes ON scopes.id = schema_columns.scope_id;
CREATE VIEW alerts_dbt_models AS SELECT invocations.invocation_id || '.' || coalesce(definition_then.unique_id, nodes.unique_id) AS alert_id, coalesce(definition_then.unique_id, nodes.unique_id) AS unique_id, (substr(invocations.finished_at, 1, 19) || '.000000') AS detected_at, definition_now."database" AS database_name, definition_now.materialization AS materialization, definition_now.path AS path, definition_now.original_path AS original_path, definition_now.schema AS schema_name, results.message AS message, definition_now.owners AS owners, definition_now.tags AS tags, definition_now.alias AS alias, results.status AS status, invocations.full_refresh AS full_refresh, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM invocations JOIN scopes ON invocations.scope_id = scopes.id JOIN results ON results.invocation_key = invocations.id JOIN nodes ON results.node_id = nodes.id LEFT OUTER JOIN definitions AS definition_then ON definition_then.id = coalesce(results.definition_id, nodes.definition_id) LEFT OUTER JOIN definitions AS definition_now ON definition_now.id = nodes.definition_id LEFT OUTER JOIN compiled_code ON results.compiled_id = compiled_code.id 
WHERE nodes.type IN ('model', 'snapshot') AND results.outcome != 'pass' AND coalesce((SELECT CAST(settings.value AS TEXT) AS value 
FROM settings 
WHERE settings.scope_id = scopes.id AND settings."key" = 'elementary.disable_model_alerts' ORDER BY settings.source DESC
 LIMIT 1 OFFSET 0), 'false') = 'false' AND (results.outcome != 'skipped' OR coalesce((SELECT CAST(settings.value AS TEXT) AS value 
FROM settings 
WHERE settings.scope_id = scopes.id AND settings."key" = 'elementary.disable_skipped_model_alerts' ORDER BY settings.source DESC
 LIMIT 1 OFFSET 0), 'true') = 'false');
CREATE VIEW alerts_dbt_tests AS SELECT coalesce(result_parts.public_id, invocations.invocation_id || '.' || coalesce(definition_then.unique_id, nodes.unique_id)) AS alert_id, result_parts.issue_id AS data_issue_id, invocations.invocation_id || '.' || coalesce(definition_then.unique_id, nodes.unique_id) AS test_execution_id, coalesce(definition_then.unique_id, nodes.unique_id) AS test_unique_id, definition_then.subject AS model_unique_id, (substr((datetime((results.at + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at + 62135596800000000, -6)), 1, 19) || '.000000') AS detected_at, definition_then."database" AS database_name, definition_then.schema AS schema_name, definition_then.table_name AS table_name, coalesce(result_parts.column_name, definition_then.column_name) AS column_name, coalesce(result_parts.test_type, 'dbt_test') AS alert_type, coalesce(result_parts.subtype, CASE WHEN (definition_then.namespace = 'dbt_expectations') THEN 'expectation' WHEN (definition_then.generic_name IS NOT NULL) THEN 'generic' WHEN (definition_then.id IS NOT NULL) THEN 'singular' END) AS sub_type, coalesce(result_parts.message, results.message) AS alert_description, coalesce(CAST(definition_then.subject_owners AS TEXT), '[]') AS owners, coalesce(CAST(definition_then.all_tags AS TEXT), '[]') AS tags, compiled_code.code AS alert_results_query, result_parts.other AS other, coalesce(definition_then.name, nodes.name) AS test_name, coalesce(definition_then.short_name, nodes.name) AS test_short_name, definition_then.arguments AS test_params, definition_then.severity AS severity, coalesce(result_parts.outcome, CASE WHEN (results.outcome = 'pass') THEN 'pass' ELSE results.status END) AS status, CAST(NULL AS TEXT) AS result_rows, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM invocations JOIN scopes ON invocations.scope_id = scopes.id JOIN results ON results.invocation_key = invocations.id JOIN nodes ON results.node_id = nodes.id LEFT OUTER JOIN definitions AS definition_then ON definition_then.id = coalesce(results.definition_id, nodes.definition_id) LEFT OUTER JOIN definitions AS definition_now ON definition_now.id = nodes.definition_id LEFT OUTER JOIN compiled_code ON results.compiled_id = compiled_code.id LEFT OUTER JOIN result_parts ON result_parts.result_id = results.id 
WHERE coalesce(result_parts.test_type, 'dbt_test') = 'dbt_test' AND (coalesce(result_parts.outcome, results.outcome) NOT IN ('pass', 'learning')) AND results.status != 'success' AND coalesce((SELECT CAST(settings.value AS TEXT) AS value 
FROM settings 
WHERE settings.scope_id = scopes.id AND settings."key" = 'elementary.disable_test_alerts' ORDER BY settings.source DESC
 LIMIT 1 OFFSET 0), 'false') = 'false' AND (results.outcome != 'warn' OR coalesce((SELECT CAST(settings.value AS TEXT) AS value 
FROM settings 
WHERE settings.scope_id = scopes.id AND settings."key" = 'elementary.disable_warn_alerts' ORDER BY settings.source DESC
 LIMIT 1 OFFSET 0), 'false') = 'false') AND (results.outcome != 'skipped' OR coalesce((SELECT CAST(settings.value AS TEXT) AS value 
FROM settings 
WHERE settings.scope_id = scopes.id AND settings."key" = 'elementary.disable_skipped_test_alerts' ORDER BY settings.source DESC
 LIMIT 1 OFFSET 0), 'true') = 'false') AND nodes.type = 'test' UNION ALL SELECT coalesce(CASE WHEN (results.parts_of IS NULL) THEN result_parts.public_id ELSE invocations.invocation_id || '.' || result_parts.public_id END, invocations.invocation_id || '.' || monitors.public_id) AS alert_id, result_parts.issue_id AS data_issue_id, invocations.invocation_id || '.' || monitors.public_id AS test_execution_id, monitors.public_id AS test_unique_id, resources.public_id AS model_unique_id, (substr((datetime((results.at + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at + 62135596800000000, -6)), 1, 19) || '.000000') AS detected_at, coalesce(subject."database", resources.database_key) AS database_name, coalesce(subject.schema, resources.schema_key) AS schema_name, coalesce(subject.table_name, resources.name) AS table_name, coalesce(result_parts.column_name, monitors.column_name) AS column_name, CASE monitors.type WHEN 'volume' THEN 'anomaly_detection' WHEN 'freshness' THEN 'anomaly_detection' WHEN 'event_freshness' THEN 'anomaly_detection' WHEN 'dimension' THEN 'anomaly_detection' WHEN 'segments' THEN 'anomaly_detection' WHEN 'columns' THEN 'anomaly_detection' WHEN 'volume_change' THEN 'dbt_test' WHEN 'deadline' THEN 'dbt_test' WHEN 'schema' THEN 'schema_change' WHEN 'declared_schema' THEN 'schema_change' WHEN 'business' THEN 'dbt_test' ELSE 'dbt_test' END AS alert_type, coalesce(result_parts.subtype, 'generic') AS sub_type, coalesce(result_parts.message, results.message) AS alert_description, coalesce(CAST(subject.owners AS TEXT), '[]') AS owners, coalesce(CAST(coalesce(declaring_test.all_tags, subject.tags) AS TEXT), '[]') AS tags, CAST(NULL AS TEXT) AS alert_results_query, result_parts.other AS other, monitors.name AS test_name, coalesce(declaring_test.short_name, monitors.type) AS test_short_name, coalesce(declaring_test.arguments, monitors.declared) AS test_params, coalesce(declaring_test.severity, json_extract(monitors.declared, '$.' || 'severity'), 'ERROR') AS severity, CASE WHEN (coalesce(result_parts.outcome, results.outcome) IN ('learning')) THEN 'skipped' ELSE coalesce(result_parts.outcome, results.outcome) END AS status, CAST(NULL AS TEXT) AS result_rows, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM invocations JOIN scopes ON invocations.scope_id = scopes.id JOIN results ON results.invocation_key = invocations.id JOIN monitors ON monitors.check_id = results.check_id JOIN checks ON checks.id = results.check_id JOIN resources ON resources.id = checks.resource_id LEFT OUTER JOIN result_parts ON result_parts.result_id = coalesce(results.parts_of, results.id) LEFT OUTER JOIN definitions AS subject ON subject.id = results.definition_id LEFT OUTER JOIN nodes ON nodes.id = monitors.test_id LEFT OUTER JOIN definitions AS declaring_test ON declaring_test.id = nodes.definition_id 
WHERE CASE monitors.type WHEN 'volume' THEN 'anomaly_detection' WHEN 'freshness' THEN 'anomaly_detection' WHEN 'event_freshness' THEN 'anomaly_detection' WHEN 'dimension' THEN 'anomaly_detection' WHEN 'segments' THEN 'anomaly_detection' WHEN 'columns' THEN 'anomaly_detection' WHEN 'volume_change' THEN 'dbt_test' WHEN 'deadline' THEN 'dbt_test' WHEN 'schema' THEN 'schema_change' WHEN 'declared_schema' THEN 'schema_change' WHEN 'business' THEN 'dbt_test' ELSE 'dbt_test' END = 'dbt_test' AND (coalesce(result_parts.outcome, results.outcome) NOT IN ('pass', 'learning')) AND results.status != 'success' AND coalesce((SELECT CAST(settings.value AS TEXT) AS value 
FROM settings 
WHERE settings.scope_id = scopes.id AND settings."key" = 'elementary.disable_test_alerts' ORDER BY settings.source DESC
 LIMIT 1 OFFSET 0), 'false') = 'false' AND (results.outcome != 'warn' OR coalesce((SELECT CAST(settings.value AS TEXT) AS value 
FROM settings 
WHERE settings.scope_id = scopes.id AND settings."key" = 'elementary.disable_warn_alerts' ORDER BY settings.source DESC
 LIMIT 1 OFFSET 0), 'false') = 'false') AND (results.outcome != 'skipped' OR coalesce((SELECT CAST(settings.value AS TEXT) AS value 
FROM settings 
WHERE settings.scope_id = scopes.id AND settings."key" = 'elementary.disable_skipped_test_alerts' ORDER BY settings.source DESC
 LIMIT 1 OFFSET 0), 'true') = 'false');
CREATE VIEW alerts_anomaly_detection AS SELECT coalesce(result_parts.public_id, invocations.invocation_id || '.' || coalesce(definition_then.unique_id, nodes.unique_id)) AS alert_id, result_parts.issue_id AS data_issue_id, invocations.invocation_id || '.' || coalesce(definition_then.unique_id, nodes.unique_id) AS test_execution_id, coalesce(definition_then.unique_id, nodes.unique_id) AS test_unique_id, definition_then.subject AS model_unique_id, (substr((datetime((results.at + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at + 62135596800000000, -6)), 1, 19) || '.000000') AS detected_at, definition_then."database" AS database_name, definition_then.schema AS schema_name, definition_then.table_name AS table_name, coalesce(result_parts.column_name, definition_then.column_name) AS column_name, coalesce(result_parts.test_type, 'dbt_test') AS alert_type, coalesce(result_parts.subtype, CASE WHEN (definition_then.namespace = 'dbt_expectations') THEN 'expectation' WHEN (definition_then.generic_name IS NOT NULL) THEN 'generic' WHEN (definition_then.id IS NOT NULL) THEN 'singular' END) AS sub_type, coalesce(result_parts.message, results.message) AS alert_description, coalesce(CAST(definition_then.subject_owners AS TEXT), '[]') AS owners, coalesce(CAST(definition_then.all_tags AS TEXT), '[]') AS tags, compiled_code.code AS alert_results_query, result_parts.other AS other, coalesce(definition_then.name, nodes.name) AS test_name, coalesce(definition_then.short_name, nodes.name) AS test_short_name, definition_then.arguments AS test_params, definition_then.severity AS severity, coalesce(result_parts.outcome, CASE WHEN (results.outcome = 'pass') THEN 'pass' ELSE results.status END) AS status, CAST(NULL AS TEXT) AS result_rows, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM invocations JOIN scopes ON invocations.scope_id = scopes.id JOIN results ON results.invocation_key = invocations.id JOIN nodes ON results.node_id = nodes.id LEFT OUTER JOIN definitions AS definition_then ON definition_then.id = coalesce(results.definition_id, nodes.definition_id) LEFT OUTER JOIN definitions AS definition_now ON definition_now.id = nodes.definition_id LEFT OUTER JOIN compiled_code ON results.compiled_id = compiled_code.id LEFT OUTER JOIN result_parts ON result_parts.result_id = results.id 
WHERE coalesce(result_parts.test_type, 'dbt_test') = 'anomaly_detection' AND (coalesce(result_parts.outcome, results.outcome) NOT IN ('pass', 'learning')) AND results.status != 'success' AND coalesce((SELECT CAST(settings.value AS TEXT) AS value 
FROM settings 
WHERE settings.scope_id = scopes.id AND settings."key" = 'elementary.disable_test_alerts' ORDER BY settings.source DESC
 LIMIT 1 OFFSET 0), 'false') = 'false' AND (results.outcome != 'warn' OR coalesce((SELECT CAST(settings.value AS TEXT) AS value 
FROM settings 
WHERE settings.scope_id = scopes.id AND settings."key" = 'elementary.disable_warn_alerts' ORDER BY settings.source DESC
 LIMIT 1 OFFSET 0), 'false') = 'false') AND (results.outcome != 'skipped' OR coalesce((SELECT CAST(settings.value AS TEXT) AS value 
FROM settings 
WHERE settings.scope_id = scopes.id AND settings."key" = 'elementary.disable_skipped_test_alerts' ORDER BY settings.source DESC
 LIMIT 1 OFFSET 0), 'true') = 'false') AND nodes.type = 'test' UNION ALL SELECT coalesce(CASE WHEN (results.parts_of IS NULL) THEN result_parts.public_id ELSE invocations.invocation_id || '.' || result_parts.public_id END, invocations.invocation_id || '.' || monitors.public_id) AS alert_id, result_parts.issue_id AS data_issue_id, invocations.invocation_id || '.' || monitors.public_id AS test_execution_id, monitors.public_id AS test_unique_id, resources.public_id AS model_unique_id, (substr((datetime((results.at + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at + 62135596800000000, -6)), 1, 19) || '.000000') AS detected_at, coalesce(subject."database", resources.database_key) AS database_name, coalesce(subject.schema, resources.schema_key) AS schema_name, coalesce(subject.table_name, resources.name) AS table_name, coalesce(result_parts.column_name, monitors.column_name) AS column_name, CASE monitors.type WHEN 'volume' THEN 'anomaly_detection' WHEN 'freshness' THEN 'anomaly_detection' WHEN 'event_freshness' THEN 'anomaly_detection' WHEN 'dimension' THEN 'anomaly_detection' WHEN 'segments' THEN 'anomaly_detection' WHEN 'columns' THEN 'anomaly_detection' WHEN 'volume_change' THEN 'dbt_test' WHEN 'deadline' THEN 'dbt_test' WHEN 'schema' THEN 'schema_change' WHEN 'declared_schema' THEN 'schema_change' WHEN 'business' THEN 'dbt_test' ELSE 'dbt_test' END AS alert_type, coalesce(result_parts.subtype, 'generic') AS sub_type, coalesce(result_parts.message, results.message) AS alert_description, coalesce(CAST(subject.owners AS TEXT), '[]') AS owners, coalesce(CAST(coalesce(declaring_test.all_tags, subject.tags) AS TEXT), '[]') AS tags, CAST(NULL AS TEXT) AS alert_results_query, result_parts.other AS other, monitors.name AS test_name, coalesce(declaring_test.short_name, monitors.type) AS test_short_name, coalesce(declaring_test.arguments, monitors.declared) AS test_params, coalesce(declaring_test.severity, json_extract(monitors.declared, '$.' || 'severity'), 'ERROR') AS severity, CASE WHEN (coalesce(result_parts.outcome, results.outcome) IN ('learning')) THEN 'skipped' ELSE coalesce(result_parts.outcome, results.outcome) END AS status, CAST(NULL AS TEXT) AS result_rows, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM invocations JOIN scopes ON invocations.scope_id = scopes.id JOIN results ON results.invocation_key = invocations.id JOIN monitors ON monitors.check_id = results.check_id JOIN checks ON checks.id = results.check_id JOIN resources ON resources.id = checks.resource_id LEFT OUTER JOIN result_parts ON result_parts.result_id = coalesce(results.parts_of, results.id) LEFT OUTER JOIN definitions AS subject ON subject.id = results.definition_id LEFT OUTER JOIN nodes ON nodes.id = monitors.test_id LEFT OUTER JOIN definitions AS declaring_test ON declaring_test.id = nodes.definition_id 
WHERE CASE monitors.type WHEN 'volume' THEN 'anomaly_detection' WHEN 'freshness' THEN 'anomaly_detection' WHEN 'event_freshness' THEN 'anomaly_detection' WHEN 'dimension' THEN 'anomaly_detection' WHEN 'segments' THEN 'anomaly_detection' WHEN 'columns' THEN 'anomaly_detection' WHEN 'volume_change' THEN 'dbt_test' WHEN 'deadline' THEN 'dbt_test' WHEN 'schema' THEN 'schema_change' WHEN 'declared_schema' THEN 'schema_change' WHEN 'business' THEN 'dbt_test' ELSE 'dbt_test' END = 'anomaly_detection' AND (coalesce(result_parts.outcome, results.outcome) NOT IN ('pass', 'learning')) AND results.status != 'success' AND coalesce((SELECT CAST(settings.value AS TEXT) AS value 
FROM settings 
WHERE settings.scope_id = scopes.id AND settings."key" = 'elementary.disable_test_alerts' ORDER BY settings.source DESC
 LIMIT 1 OFFSET 0), 'false') = 'false' AND (results.outcome != 'warn' OR coalesce((SELECT CAST(settings.value AS TEXT) AS value 
FROM settings 
WHERE settings.scope_id = scopes.id AND settings."key" = 'elementary.disable_warn_alerts' ORDER BY settings.source DESC
 LIMIT 1 OFFSET 0), 'false') = 'false') AND (results.outcome != 'skipped' OR coalesce((SELECT CAST(settings.value AS TEXT) AS value 
FROM settings 
WHERE settings.scope_id = scopes.id AND settings."key" = 'elementary.disable_skipped_test_alerts' ORDER BY settings.source DESC
 LIMIT 1 OFFSET 0), 'true') = 'false');
CREATE VIEW alerts_schema_changes AS SELECT coalesce(result_parts.public_id, invocations.invocation_id || '.' || coalesce(definition_then.unique_id, nodes.unique_id)) AS alert_id, result_parts.issue_id AS data_issue_id, invocations.invocation_id || '.' || coalesce(definition_then.unique_id, nodes.unique_id) AS test_execution_id, coalesce(definition_then.unique_id, nodes.unique_id) AS test_unique_id, definition_then.subject AS model_unique_id, (substr((datetime((results.at + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at + 62135596800000000, -6)), 1, 19) || '.000000') AS detected_at, definition_then."database" AS database_name, definition_then.schema AS schema_name, definition_then.table_name AS table_name, coalesce(result_parts.column_name, definition_then.column_name) AS column_name, coalesce(result_parts.test_type, 'dbt_test') AS alert_type, coalesce(result_parts.subtype, CASE WHEN (definition_then.namespace = 'dbt_expectations') THEN 'expectation' WHEN (definition_then.generic_name IS NOT NULL) THEN 'generic' WHEN (definition_then.id IS NOT NULL) THEN 'singular' END) AS sub_type, coalesce(result_parts.message, results.message) AS alert_description, coalesce(CAST(definition_then.subject_owners AS TEXT), '[]') AS owners, coalesce(CAST(definition_then.all_tags AS TEXT), '[]') AS tags, compiled_code.code AS alert_results_query, result_parts.other AS other, coalesce(definition_then.name, nodes.name) AS test_name, coalesce(definition_then.short_name, nodes.name) AS test_short_name, definition_then.arguments AS test_params, definition_then.severity AS severity, coalesce(result_parts.outcome, CASE WHEN (results.outcome = 'pass') THEN 'pass' ELSE results.status END) AS status, CAST(NULL AS TEXT) AS result_rows, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM invocations JOIN scopes ON invocations.scope_id = scopes.id JOIN results ON results.invocation_key = invocations.id JOIN nodes ON results.node_id = nodes.id LEFT OUTER JOIN definitions AS definition_then ON definition_then.id = coalesce(results.definition_id, nodes.definition_id) LEFT OUTER JOIN definitions AS definition_now ON definition_now.id = nodes.definition_id LEFT OUTER JOIN compiled_code ON results.compiled_id = compiled_code.id LEFT OUTER JOIN result_parts ON result_parts.result_id = results.id 
WHERE coalesce(result_parts.test_type, 'dbt_test') = 'schema_change' AND (coalesce(result_parts.outcome, results.outcome) NOT IN ('pass', 'learning')) AND results.status != 'success' AND coalesce((SELECT CAST(settings.value AS TEXT) AS value 
FROM settings 
WHERE settings.scope_id = scopes.id AND settings."key" = 'elementary.disable_test_alerts' ORDER BY settings.source DESC
 LIMIT 1 OFFSET 0), 'false') = 'false' AND (results.outcome != 'warn' OR coalesce((SELECT CAST(settings.value AS TEXT) AS value 
FROM settings 
WHERE settings.scope_id = scopes.id AND settings."key" = 'elementary.disable_warn_alerts' ORDER BY settings.source DESC
 LIMIT 1 OFFSET 0), 'false') = 'false') AND (results.outcome != 'skipped' OR coalesce((SELECT CAST(settings.value AS TEXT) AS value 
FROM settings 
WHERE settings.scope_id = scopes.id AND settings."key" = 'elementary.disable_skipped_test_alerts' ORDER BY settings.source DESC
 LIMIT 1 OFFSET 0), 'true') = 'false') AND nodes.type = 'test' UNION ALL SELECT coalesce(CASE WHEN (results.parts_of IS NULL) THEN result_parts.public_id ELSE invocations.invocation_id || '.' || result_parts.public_id END, invocations.invocation_id || '.' || monitors.public_id) AS alert_id, result_parts.issue_id AS data_issue_id, invocations.invocation_id || '.' || monitors.public_id AS test_execution_id, monitors.public_id AS test_unique_id, resources.public_id AS model_unique_id, (substr((datetime((results.at + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') || '.' || substr(results.at + 62135596800000000, -6)), 1, 19) || '.000000') AS detected_at, coalesce(subject."database", resources.database_key) AS database_name, coalesce(subject.schema, resources.schema_key) AS schema_name, coalesce(subject.table_name, resources.name) AS table_name, coalesce(result_parts.column_name, monitors.column_name) AS column_name, CASE monitors.type WHEN 'volume' THEN 'anomaly_detection' WHEN 'freshness' THEN 'anomaly_detection' WHEN 'event_freshness' THEN 'anomaly_detection' WHEN 'dimension' THEN 'anomaly_detection' WHEN 'segments' THEN 'anomaly_detection' WHEN 'columns' THEN 'anomaly_detection' WHEN 'volume_change' THEN 'dbt_test' WHEN 'deadline' THEN 'dbt_test' WHEN 'schema' THEN 'schema_change' WHEN 'declared_schema' THEN 'schema_change' WHEN 'business' THEN 'dbt_test' ELSE 'dbt_test' END AS alert_type, coalesce(result_parts.subtype, 'generic') AS sub_type, coalesce(result_parts.message, results.message) AS alert_description, coalesce(CAST(subject.owners AS TEXT), '[]') AS owners, coalesce(CAST(coalesce(declaring_test.all_tags, subject.tags) AS TEXT), '[]') AS tags, CAST(NULL AS TEXT) AS alert_results_query, result_parts.other AS other, monitors.name AS test_name, coalesce(declaring_test.short_name, monitors.type) AS test_short_name, coalesce(declaring_test.arguments, monitors.declared) AS test_params, coalesce(declaring_test.severity, json_extract(monitors.declared, '$.' || 'severity'), 'ERROR') AS severity, CASE WHEN (coalesce(result_parts.outcome, results.outcome) IN ('learning')) THEN 'skipped' ELSE coalesce(result_parts.outcome, results.outcome) END AS status, CAST(NULL AS TEXT) AS result_rows, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM invocations JOIN scopes ON invocations.scope_id = scopes.id JOIN results ON results.invocation_key = invocations.id JOIN monitors ON monitors.check_id = results.check_id JOIN checks ON checks.id = results.check_id JOIN resources ON resources.id = checks.resource_id LEFT OUTER JOIN result_parts ON result_parts.result_id = coalesce(results.parts_of, results.id) LEFT OUTER JOIN definitions AS subject ON subject.id = results.definition_id LEFT OUTER JOIN nodes ON nodes.id = monitors.test_id LEFT OUTER JOIN definitions AS declaring_test ON declaring_test.id = nodes.definition_id 
WHERE CASE monitors.type WHEN 'volume' THEN 'anomaly_detection' WHEN 'freshness' THEN 'anomaly_detection' WHEN 'event_freshness' THEN 'anomaly_detection' WHEN 'dimension' THEN 'anomaly_detection' WHEN 'segments' THEN 'anomaly_detection' WHEN 'columns' THEN 'anomaly_detection' WHEN 'volume_change' THEN 'dbt_test' WHEN 'deadline' THEN 'dbt_test' WHEN 'schema' THEN 'schema_change' WHEN 'declared_schema' THEN 'schema_change' WHEN 'business' THEN 'dbt_test' ELSE 'dbt_test' END = 'schema_change' AND (coalesce(result_parts.outcome, results.outcome) NOT IN ('pass', 'learning')) AND results.status != 'success' AND coalesce((SELECT CAST(settings.value AS TEXT) AS value 
FROM settings 
WHERE settings.scope_id = scopes.id AND settings."key" = 'elementary.disable_test_alerts' ORDER BY settings.source DESC
 LIMIT 1 OFFSET 0), 'false') = 'false' AND (results.outcome != 'warn' OR coalesce((SELECT CAST(settings.value AS TEXT) AS value 
FROM settings 
WHERE settings.scope_id = scopes.id AND settings."key" = 'elementary.disable_warn_alerts' ORDER BY settings.source DESC
 LIMIT 1 OFFSET 0), 'false') = 'false') AND (results.outcome != 'skipped' OR coalesce((SELECT CAST(settings.value AS TEXT) AS value 
FROM settings 
WHERE settings.scope_id = scopes.id AND settings."key" = 'elementary.disable_skipped_test_alerts' ORDER BY settings.source DESC
 LIMIT 1 OFFSET 0), 'true') = 'false');
CREATE VIEW alerts_dbt_source_freshness AS SELECT invocations.invocation_id || '.' || coalesce(definition_then.unique_id, nodes.unique_id) AS alert_id, results.max_loaded_at AS max_loaded_at, results.snapshotted_at AS snapshotted_at, (substr(invocations.finished_at, 1, 19) || '.000000') AS detected_at, results.age_seconds AS max_loaded_at_time_ago_in_s, results.status AS status, results.message AS error, results.warn_after AS warn_after, results.error_after AS error_after, results.freshness_filter AS filter, coalesce(definition_then.unique_id, nodes.unique_id) AS unique_id, definition_now."database" AS database_name, definition_now.schema AS schema_name, definition_now.source_name AS source_name, definition_now.table_name AS identifier, definition_now.tags AS tags, definition_now.meta AS meta, definition_now.owners AS owner, definition_now.package AS package_name, definition_now.path AS path, results.error_after AS freshness_error_after, results.warn_after AS freshness_warn_after, results.freshness_filter AS freshness_filter, scopes.project AS riverhead_project, scopes.environment AS riverhead_environment 
FROM invocations JOIN scopes ON invocations.scope_id = scopes.id JOIN results ON results.invocation_key = invocations.id JOIN nodes ON results.node_id = nodes.id LEFT OUTER JOIN definitions AS definition_then ON definition_then.id = coalesce(results.definition_id, nodes.definition_id) LEFT OUTER JOIN definitions AS definition_now ON definition_now.id = nodes.definition_id LEFT OUTER JOIN compiled_code ON results.compiled_id = compiled_code.id 
WHERE nodes.type IN ('source') AND results.outcome != 'pass' AND coalesce((SELECT CAST(settings.value AS TEXT) AS value 
FROM settings 
WHERE settings.scope_id = scopes.id AND settings."key" = 'elementary.disable_source_freshness_alerts' ORDER BY settings.source DESC
 LIMIT 1 OFFSET 0), 'false') = 'false';
COMMIT;
