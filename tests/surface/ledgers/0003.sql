BEGIN TRANSACTION;
CREATE TABLE activity (
	pk INTEGER NOT NULL, 
	session_pk BIGINT NOT NULL, 
	agent TEXT DEFAULT '' NOT NULL, 
	agent_id TEXT DEFAULT '' NOT NULL, 
	customer TEXT DEFAULT '' NOT NULL, 
	release TEXT DEFAULT '' NOT NULL, 
	labels JSON DEFAULT '[]' NOT NULL, 
	models JSON NOT NULL, 
	since DOUBLE, 
	until DOUBLE, 
	CONSTRAINT pk_activity PRIMARY KEY (pk)
);
CREATE TABLE agent_names (
	agent_id TEXT NOT NULL, 
	digest BIGINT NOT NULL, 
	server TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	last_used BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_agent_names PRIMARY KEY (agent_id, digest)
)
 WITHOUT ROWID

;
INSERT INTO "agent_names" VALUES('support',-6082277565915406400,'east','support',1796119902000);
INSERT INTO "agent_names" VALUES('unknown',-8264770941660375317,'push','unknown',1796119902000);
CREATE TABLE alerts (
	id TEXT NOT NULL, 
	rule TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	"key" TEXT, 
	subject TEXT NOT NULL, 
	per TEXT NOT NULL, 
	name TEXT NOT NULL, 
	server TEXT, 
	agent TEXT, 
	session TEXT, 
	session_pk BIGINT, 
	state TEXT NOT NULL, 
	reason TEXT, 
	level TEXT, 
	forecast BOOLEAN NOT NULL, 
	notification_count INTEGER NOT NULL, 
	unit TEXT NOT NULL, 
	value BIGINT NOT NULL, 
	worst BIGINT NOT NULL, 
	"limit" BIGINT, 
	period_start DOUBLE, 
	period_end DOUBLE, 
	window DOUBLE, 
	fired_at DOUBLE NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	ended_at DOUBLE, 
	review_at DOUBLE, 
	prune_after DOUBLE, 
	detail JSON NOT NULL, agent_id TEXT, cumulative BOOLEAN DEFAULT 0 NOT NULL, announces_end BOOLEAN DEFAULT 0 NOT NULL, when_idle TEXT, 
	CONSTRAINT pk_alerts PRIMARY KEY (id)
);
INSERT INTO "alerts" VALUES('19f29bf378c7fe12','cap','spend','session:east/runaway','session:east/runaway','session','runaway','east','support','runaway',3,'firing',NULL,'100',0,1,'money',320400000,320400000,100000000,NULL,NULL,NULL,1796119902.0,1796119902.0,NULL,1796123502.0,NULL,'{"since":1796119902.0,"key":"session:east/runaway","unpriced_tokens":0,"estimated_cost":0,"last_level":"100","late":null}','support',1,0,'idle');
CREATE TABLE charges (
	pk INTEGER NOT NULL, 
	session_pk BIGINT NOT NULL, 
	turn_number INTEGER NOT NULL, 
	time DOUBLE NOT NULL, 
	provider TEXT NOT NULL, 
	model TEXT NOT NULL, 
	requests BIGINT DEFAULT '0' NOT NULL, 
	input_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_read_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_write_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_write_1h_tokens BIGINT DEFAULT '0' NOT NULL, 
	output_tokens BIGINT DEFAULT '0' NOT NULL, 
	reasoning_tokens BIGINT DEFAULT '0' NOT NULL, 
	cost BIGINT, 
	origin TEXT NOT NULL, 
	estimated BOOLEAN NOT NULL, server TEXT DEFAULT '' NOT NULL, agent TEXT DEFAULT '' NOT NULL, agent_id TEXT DEFAULT '' NOT NULL, customer TEXT DEFAULT '' NOT NULL, release TEXT DEFAULT '' NOT NULL, labels JSON DEFAULT '[]' NOT NULL, service_tier TEXT DEFAULT '' NOT NULL, request_id TEXT DEFAULT '' NOT NULL, assumptions TEXT DEFAULT '' NOT NULL, extras JSON, 
	CONSTRAINT pk_charges PRIMARY KEY (pk)
);
INSERT INTO "charges" VALUES(1,3,1,1796119362.0,'acme','large',4,8200,4000,0,0,200,0,11200000,'prices',0,'east','support','support','','','[]','','','',NULL);
INSERT INTO "charges" VALUES(2,3,2,1796119422.0,'acme','large',4,8400,4000,0,0,200,0,11600000,'prices',0,'east','support','support','','','[]','','','',NULL);
INSERT INTO "charges" VALUES(3,3,3,1796119482.0,'acme','large',4,8600,4000,0,0,200,0,12000000,'prices',0,'east','support','support','','','[]','','','',NULL);
INSERT INTO "charges" VALUES(4,3,4,1796119542.0,'acme','large',4,22400,4000,0,0,200,0,39600000,'prices',0,'east','support','support','','','[]','','','',NULL);
INSERT INTO "charges" VALUES(5,3,5,1796119602.0,'acme','large',4,22600,4000,0,0,200,0,40000000,'prices',0,'east','support','support','','','[]','','','',NULL);
INSERT INTO "charges" VALUES(6,3,6,1796119662.0,'acme','large',4,22800,4000,0,0,200,0,40400000,'prices',0,'east','support','support','','','[]','','','',NULL);
INSERT INTO "charges" VALUES(7,3,7,1796119722.0,'acme','large',4,23000,4000,0,0,200,0,40800000,'prices',0,'east','support','support','','','[]','','','',NULL);
INSERT INTO "charges" VALUES(8,3,8,1796119782.0,'acme','large',4,23200,4000,0,0,200,0,41200000,'prices',0,'east','support','support','','','[]','','','',NULL);
INSERT INTO "charges" VALUES(9,3,9,1796119842.0,'acme','large',4,23400,4000,0,0,200,0,41600000,'prices',0,'east','support','support','','','[]','','','',NULL);
INSERT INTO "charges" VALUES(10,3,10,1796119902.0,'acme','large',4,23600,4000,0,0,200,0,42000000,'prices',0,'east','support','support','','','[]','','','',NULL);
INSERT INTO "charges" VALUES(11,4,1,1796119902.0,'acme','new',1,1000,0,0,0,0,0,NULL,'unpriced',0,'east','support','support','','','[]','','','',NULL);
INSERT INTO "charges" VALUES(12,5,1,1796119902.0,'','acme:large',1,9,0,0,0,1,0,28000,'prices',0,'push','unknown','unknown','','','[]','','r1','',NULL);
CREATE TABLE deliveries (
	alert_id TEXT NOT NULL, 
	destination TEXT NOT NULL, 
	rule TEXT NOT NULL, 
	state TEXT NOT NULL, 
	since DOUBLE NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	attempts BIGINT DEFAULT '0' NOT NULL, 
	revision BIGINT DEFAULT '0' NOT NULL, 
	sent_count BIGINT DEFAULT '0' NOT NULL, 
	needs_resolve BOOLEAN NOT NULL, 
	sent_at DOUBLE, 
	resend_at DOUBLE, 
	problem TEXT, 
	external_ref TEXT, 
	CONSTRAINT pk_deliveries PRIMARY KEY (alert_id, destination)
);
INSERT INTO "deliveries" VALUES('19f29bf378c7fe12','ops','cap','waiting',1796119902.0,1796206302.0,0,0,0,0,NULL,NULL,NULL,NULL);
CREATE TABLE delta_checkpoints (
	metric TEXT NOT NULL, 
	labels TEXT NOT NULL, 
	accepted JSON NOT NULL, 
	accepted_time DOUBLE NOT NULL, 
	offered JSON, 
	offered_time DOUBLE, 
	attempts BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_delta_checkpoints PRIMARY KEY (metric, labels)
)
 WITHOUT ROWID

;
CREATE TABLE destinations (
	name TEXT NOT NULL, 
	failures BIGINT DEFAULT '0' NOT NULL, 
	refused BIGINT DEFAULT '0' NOT NULL, 
	expired BIGINT DEFAULT '0' NOT NULL, 
	claims BIGINT DEFAULT '0' NOT NULL, 
	paused_at DOUBLE DEFAULT '0' NOT NULL, 
	retry_at DOUBLE DEFAULT '0' NOT NULL, 
	failing_since DOUBLE, 
	problem TEXT, 
	last_sent JSON NOT NULL, 
	CONSTRAINT pk_destinations PRIMARY KEY (name)
);
INSERT INTO "destinations" VALUES('ops',0,0,0,0,0.0,0.0,NULL,NULL,'{}');
CREATE TABLE exports (
	signal TEXT NOT NULL, 
	accepted BIGINT DEFAULT '0' NOT NULL, 
	refused BIGINT DEFAULT '0' NOT NULL, 
	expired BIGINT DEFAULT '0' NOT NULL, 
	last_success DOUBLE, 
	failing_since DOUBLE, 
	problem TEXT, 
	CONSTRAINT pk_exports PRIMARY KEY (signal)
);
CREATE TABLE finding_totals (
	server TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	count BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_finding_totals PRIMARY KEY (server, kind, tool)
);
INSERT INTO "finding_totals" VALUES('east','oversized_result','local:fetch_report',1);
INSERT INTO "finding_totals" VALUES('east','replay_growth','local:fetch_report',1);
CREATE TABLE findings (
	pk INTEGER NOT NULL, 
	server TEXT NOT NULL, 
	session_pk BIGINT, 
	turn_number INTEGER, 
	time DOUBLE NOT NULL, 
	kind TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	tokens BIGINT, 
	"limit" BIGINT, 
	cost BIGINT, 
	detail JSON NOT NULL, 
	checked BOOLEAN NOT NULL, 
	CONSTRAINT pk_findings PRIMARY KEY (pk)
);
INSERT INTO "findings" VALUES(1,'east',3,3,1796119482.0,'oversized_result','local:fetch_report',3400,1000,NULL,'{"lifespan":"session"}',1);
INSERT INTO "findings" VALUES(2,'east',3,4,1796119542.0,'replay_growth','local:fetch_report',3126,1000,22829600,'{"prompt_tokens":5600,"first_turn":3,"tool_1":"local:fetch_report","tokens_1":3400}',1);
CREATE TABLE follow_ups (
	server TEXT NOT NULL, 
	trace TEXT NOT NULL, 
	turn TEXT NOT NULL, 
	CONSTRAINT pk_follow_ups PRIMARY KEY (server, trace)
)
 WITHOUT ROWID

;
CREATE TABLE label_filters (
	id BIGINT NOT NULL, 
	labels JSON NOT NULL, 
	ready BOOLEAN NOT NULL, 
	CONSTRAINT pk_label_filters PRIMARY KEY (id)
);
CREATE TABLE label_values (
	server TEXT NOT NULL, 
	label TEXT NOT NULL, 
	value TEXT NOT NULL, 
	CONSTRAINT pk_label_values PRIMARY KEY (server, label, value)
)
 WITHOUT ROWID

;
INSERT INTO "label_values" VALUES('east','agent','support');
INSERT INTO "label_values" VALUES('east','model','large');
INSERT INTO "label_values" VALUES('east','model','new');
INSERT INTO "label_values" VALUES('east','provider','acme');
INSERT INTO "label_values" VALUES('east','tool','local:fetch_report');
INSERT INTO "label_values" VALUES('push','agent','unknown');
INSERT INTO "label_values" VALUES('push','model','acme:large');
CREATE TABLE metric_totals (
	metric TEXT NOT NULL, 
	labels TEXT NOT NULL, 
	slot INTEGER NOT NULL, 
	since DOUBLE NOT NULL, 
	value BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_metric_totals PRIMARY KEY (metric, labels, slot)
)
 WITHOUT ROWID

;
INSERT INTO "metric_totals" VALUES('turnmeter.cost','["east","support","acme","large"]',0,1796119200.0,320400000);
INSERT INTO "metric_totals" VALUES('turnmeter.cost','["push","unknown","","acme:large"]',0,1796119902.0,28000);
INSERT INTO "metric_totals" VALUES('turnmeter.estimated_cost','["east","support","acme","large"]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.estimated_cost','["push","unknown","","acme:large"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["east","cache_break",""]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["east","context_limit",""]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["east","demoted_result","local:fetch_report"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["east","oversized_result","local:fetch_report"]',0,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["east","payload_cap","local:fetch_report"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["east","replay_growth","local:fetch_report"]',0,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["east","tool_error","local:fetch_report"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["east","tool_timeout","local:fetch_report"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["push","cache_break",""]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["push","context_limit",""]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.replay_cost','["east","local:fetch_report"]',0,1796119902.0,160595600);
INSERT INTO "metric_totals" VALUES('turnmeter.replayed_tokens','["east","local:fetch_report"]',0,1796119902.0,95200);
INSERT INTO "metric_totals" VALUES('turnmeter.requests','["east","support","acme","large"]',0,1796119200.0,40);
INSERT INTO "metric_totals" VALUES('turnmeter.requests','["east","support","acme","new"]',0,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.requests','["push","unknown","","acme:large"]',0,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["east","support","acme","large","cache_read"]',0,1796119200.0,40000);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["east","support","acme","large","cache_write"]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["east","support","acme","large","output"]',0,1796119200.0,2000);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["east","support","acme","large","uncached_input"]',0,1796119200.0,146200);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["east","support","acme","new","cache_read"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["east","support","acme","new","cache_write"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["east","support","acme","new","output"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["east","support","acme","new","uncached_input"]',0,1796119902.0,1000);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["push","unknown","","acme:large","cache_read"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["push","unknown","","acme:large","cache_write"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["push","unknown","","acme:large","output"]',0,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["push","unknown","","acme:large","uncached_input"]',0,1796119902.0,9);
INSERT INTO "metric_totals" VALUES('turnmeter.tool.result_tokens','["east","local:fetch_report","session"]',0,1796119902.0,3400);
INSERT INTO "metric_totals" VALUES('turnmeter.tool.result_tokens','["east","local:fetch_report","session"]',7,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cached_ratio','["east","support"]',0,1796119200.0,2646871338);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cached_ratio','["east","support"]',1,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cached_ratio','["east","support"]',3,1796119902.0,7);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cached_ratio','["east","support"]',6,1796119902.0,3);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cached_ratio','["push","unknown"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cached_ratio','["push","unknown"]',1,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cost','["east","support"]',0,1796119200.0,320400000);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cost','["east","support"]',6,1796119902.0,3);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cost','["east","support"]',7,1796119902.0,7);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cost','["push","unknown"]',0,1796119902.0,28000);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cost','["push","unknown"]',1,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.input_tokens','["east","support"]',0,1796119200.0,187200);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.input_tokens','["east","support"]',2,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.input_tokens','["east","support"]',6,1796119902.0,3);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.input_tokens','["east","support"]',7,1796119902.0,7);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.input_tokens','["push","unknown"]',0,1796119902.0,9);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.input_tokens','["push","unknown"]',1,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.output_tokens','["east","support"]',0,1796119200.0,2000);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.output_tokens','["east","support"]',1,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.output_tokens','["east","support"]',4,1796119902.0,10);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.output_tokens','["push","unknown"]',0,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.output_tokens','["push","unknown"]',1,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turns','["east","support"]',0,1796119200.0,11);
INSERT INTO "metric_totals" VALUES('turnmeter.turns','["push","unknown"]',0,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.unpriced_tokens','["east","support","acme","large"]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.unpriced_tokens','["east","support","acme","new"]',0,1796119902.0,1000);
INSERT INTO "metric_totals" VALUES('turnmeter.unpriced_tokens','["push","unknown","","acme:large"]',0,1796119902.0,0);
CREATE TABLE properties (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	CONSTRAINT pk_properties PRIMARY KEY (name)
);
INSERT INTO "properties" VALUES('timezone','UTC');
INSERT INTO "properties" VALUES('currency','USD');
INSERT INTO "properties" VALUES('alerts_version','2');
CREATE TABLE retired_turns (
	session_pk BIGINT NOT NULL, 
	id_digest BIGINT NOT NULL, 
	CONSTRAINT pk_retired_turns PRIMARY KEY (session_pk, id_digest)
)
 WITHOUT ROWID

;
INSERT INTO "retired_turns" VALUES(1,4904889152336374572);
CREATE TABLE rules (
	name TEXT NOT NULL, 
	basis TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	budget_use DOUBLE, 
	CONSTRAINT pk_rules PRIMARY KEY (name)
);
INSERT INTO "rules" VALUES('cap','[["kind","spend"],["limit",100000000],["per","session"]]','[["kind","spend"],["limit",100000000],["per","session"]]',NULL);
CREATE TABLE servers (
	name TEXT NOT NULL, 
	first_seen DOUBLE NOT NULL, 
	turns BIGINT DEFAULT '0' NOT NULL, 
	requests BIGINT DEFAULT '0' NOT NULL, 
	input_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_read_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_write_tokens BIGINT DEFAULT '0' NOT NULL, 
	output_tokens BIGINT DEFAULT '0' NOT NULL, 
	cost BIGINT DEFAULT '0' NOT NULL, 
	reported_cost BIGINT DEFAULT '0' NOT NULL, 
	estimated_cost BIGINT DEFAULT '0' NOT NULL, 
	lower_bound_cost BIGINT DEFAULT '0' NOT NULL, 
	priced_charges BIGINT DEFAULT '0' NOT NULL, 
	unpriced_tokens BIGINT DEFAULT '0' NOT NULL, 
	unmetered_turns BIGINT DEFAULT '0' NOT NULL, 
	unmetered_requests BIGINT DEFAULT '0' NOT NULL, 
	lower_bound_turns BIGINT DEFAULT '0' NOT NULL, 
	replayed_tokens BIGINT DEFAULT '0' NOT NULL, 
	replay_cost BIGINT DEFAULT '0' NOT NULL, 
	sessions BIGINT DEFAULT '0' NOT NULL, 
	skipped_records BIGINT DEFAULT '0' NOT NULL, 
	unattributed_tokens BIGINT DEFAULT '0' NOT NULL, 
	kind TEXT, 
	usage_source TEXT, 
	last_poll DOUBLE, 
	problem TEXT, 
	reading_history BOOLEAN DEFAULT 0 NOT NULL, 
	listing_refused BOOLEAN DEFAULT 0 NOT NULL, 
	log_streams BIGINT DEFAULT '0' NOT NULL, 
	log_streams_connected BIGINT DEFAULT '0' NOT NULL, 
	log_problem TEXT, 
	log_checked DOUBLE, 
	log_disconnected_seconds DOUBLE DEFAULT '0' NOT NULL, 
	progress JSON, profile JSON DEFAULT '{}' NOT NULL, recovered_turns BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_servers PRIMARY KEY (name)
);
INSERT INTO "servers" VALUES('east',1796119200.0,12,42,187700,40000,0,2000,321400000,0,0,0,11,1000,0,0,0,95200,160595600,3,0,0,NULL,NULL,NULL,NULL,0,0,0,0,NULL,NULL,0.0,NULL,'{"name":"parlant","merges":{"record":"final","metadata":"running_total","logs":"additive","follow_up":"extra","push":"unique"},"turn_is_request":false,"has_history":true,"has_trace_ids":true,"has_lifespans":true,"has_payload_cap":true,"sdk_services":["built-in","local"]}',0);
INSERT INTO "servers" VALUES('main',1796119200.0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,'parlant3','logs',1796119202.0,NULL,0,0,1,0,NULL,1796119200.0,0.0,'{"watermark":null,"cursor":null,"history_read":true,"rechecked":null,"version":"3.3.2","retry":{}}','{"name":"parlant","merges":{"record":"final","metadata":"running_total","logs":"additive","follow_up":"extra"},"turn_is_request":false,"has_history":true,"has_trace_ids":true,"has_lifespans":true,"has_payload_cap":true,"sdk_services":["built-in","local"]}',0);
INSERT INTO "servers" VALUES('push',1796119902.0,1,1,9,0,0,1,28000,0,0,0,1,0,0,0,0,0,0,1,0,0,NULL,NULL,NULL,NULL,0,0,0,0,NULL,NULL,0.0,NULL,'{"name":"push","merges":{"push":"unique"},"turn_is_request":true,"has_history":false,"has_trace_ids":false,"has_lifespans":false,"has_payload_cap":false,"sdk_services":[]}',0);
CREATE TABLE sessions (
	pk INTEGER NOT NULL, 
	server TEXT NOT NULL, 
	id TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	agent_id TEXT NOT NULL, 
	customer TEXT NOT NULL, 
	labels JSON NOT NULL, 
	first_time DOUBLE, 
	last_time DOUBLE, 
	turns BIGINT DEFAULT '0' NOT NULL, 
	requests BIGINT DEFAULT '0' NOT NULL, 
	input_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_read_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_write_tokens BIGINT DEFAULT '0' NOT NULL, 
	output_tokens BIGINT DEFAULT '0' NOT NULL, 
	cost BIGINT DEFAULT '0' NOT NULL, 
	reported_cost BIGINT DEFAULT '0' NOT NULL, 
	estimated_cost BIGINT DEFAULT '0' NOT NULL, 
	lower_bound_cost BIGINT DEFAULT '0' NOT NULL, 
	priced_charges BIGINT DEFAULT '0' NOT NULL, 
	unpriced_tokens BIGINT DEFAULT '0' NOT NULL, 
	unmetered_turns BIGINT DEFAULT '0' NOT NULL, 
	unmetered_requests BIGINT DEFAULT '0' NOT NULL, 
	lower_bound_turns BIGINT DEFAULT '0' NOT NULL, 
	replayed_tokens BIGINT DEFAULT '0' NOT NULL, 
	replay_cost BIGINT DEFAULT '0' NOT NULL, 
	findings JSON NOT NULL, 
	state JSON, 
	last_turn_number BIGINT DEFAULT '0' NOT NULL, 
	retired_turns BIGINT DEFAULT '0' NOT NULL, 
	next_offset BIGINT DEFAULT '0' NOT NULL, 
	spare_message_tokens BIGINT DEFAULT '0' NOT NULL, 
	version TEXT, release TEXT DEFAULT '' NOT NULL, revision BIGINT DEFAULT '0' NOT NULL, last_event BIGINT, 
	CONSTRAINT pk_sessions PRIMARY KEY (pk)
);
INSERT INTO "sessions" VALUES(1,'east','old','support','support','','[]',1787479199.0,1787479200.0,1,1,500,0,0,0,1000000,0,0,0,1,0,0,0,0,0,0,'{}','{"state":[false,1,0,0],"baselines":[["acme:large",500,600,0,0,500,0,0,1787479200,null,null,"",0,[],[],[]]]}',1,1,0,0,NULL,'',2,NULL);
INSERT INTO "sessions" VALUES(2,'main','open','Support','support','','[]',1796119200.0,1796119200.0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,'{}',NULL,1,0,2,0,'c314701021ea991e@1796119200.000','',2,-7867333961478173713);
INSERT INTO "sessions" VALUES(3,'east','runaway','support','support','','[]',1796119361.0,1796119902.0,10,40,186200,40000,0,2000,320400000,0,0,0,10,0,0,0,0,95200,160595600,'{"oversized_result":1,"replay_growth":1}','{"state":[false,10,0,0],"holdings":[["local:fetch_report",3,3400,3400,1,28,95200,160595600,true]],"additions":[[3,"local:fetch_report",3400]],"baselines":[["acme:large",450,6062,3400,0,5900,1000,0,1796119902,null,null,"",0,[],[],[]]]}',10,0,0,0,NULL,'',1,NULL);
INSERT INTO "sessions" VALUES(4,'east','new','support','support','','[]',1796119901.0,1796119902.0,1,1,1000,0,0,0,0,0,0,0,0,1000,0,0,0,0,0,'{}','{"state":[false,1,0,0],"baselines":[["acme:new",1000,1100,0,0,1000,0,0,1796119902,null,null,"",0,[],[],[]]]}',1,0,0,0,NULL,'',1,NULL);
INSERT INTO "sessions" VALUES(5,'push','run','unknown','','','[]',1796119902.0,1796119902.0,1,1,9,0,0,1,28000,0,0,0,1,0,0,0,0,0,0,'{}','{"state":[true,1796119902.0,0,0],"baselines":[["acme:large",9,109,0,0,9,0,0,1796119902,null,null,"",0,[9,0,0],[0,0,0],[false,false,false]]]}',1,0,0,0,NULL,'',1,NULL);
CREATE TABLE signals (
	pk INTEGER NOT NULL, 
	server TEXT NOT NULL, 
	trace TEXT NOT NULL, 
	digest BIGINT NOT NULL, 
	time DOUBLE NOT NULL, 
	signal JSON, 
	waiting BOOLEAN NOT NULL, 
	CONSTRAINT pk_signals PRIMARY KEY (pk)
);
INSERT INTO "signals" VALUES(1,'main','<started>',-3549521334829501552,1796119200.0,NULL,0);
INSERT INTO "signals" VALUES(2,'main','unfinished',-2933374600424113934,1796119200.0,'["used",0.1,"","unknown",[1,700,0,0,0,0,0],null,"",["",[],[]]]',1);
INSERT INTO "signals" VALUES(3,'main','unfinished',3616006500571085195,1796119200.0,'["named",0.101,"","large"]',1);
INSERT INTO "signals" VALUES(4,'main','unfinished',3556167624131043750,1796119200.0,'["sighting","result","built-in:docs",1796119200.0,"ok","session",1202,4614,null,[]]',1);
CREATE TABLE silences (
	id TEXT NOT NULL, 
	rule TEXT, 
	subject TEXT, 
	comment TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	CONSTRAINT pk_silences PRIMARY KEY (id)
);
INSERT INTO "silences" VALUES('ac5c9669',NULL,'agent:other','',1796119902.0,1796123502.0);
CREATE TABLE span_outbox (
	pk INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	queued DOUBLE NOT NULL, 
	oldest DOUBLE NOT NULL, 
	newest DOUBLE NOT NULL, 
	spans INTEGER NOT NULL, 
	size INTEGER NOT NULL, 
	payload BLOB NOT NULL
);
INSERT INTO "span_outbox" VALUES(1,1796119902.0,1796119362.0,1796119902.0,23,16913,X'7801ED9B0F6C13D71DC7EDFC755EF8931C811A07C88B093042F0EC2484986ECAA0ED98AEAD1A913169919AE462BF24179C3B73774E0823DD5017966E50287494B2B1850EC6546924631AA49476D9444B36556AB7A1B652808DFE01D48EAA55CBFEB031ED77679F63FB2E6758E2C45940489CB8E7F7EEDE7D7FBFCFF7BDBB1F75350DE598A2FF9829CB27BFEDEA5ABEE6CC5EB789FEC11534FFBA75AD29AFC29E0D07F46234AF9970F50CEBF0F05C3B1144466279CEC17AA92C94290438A683E9A417A1DC502306FE951C1CD346E4F362C0EFE70589B6A11C2920706D442282432402F44365A034C28852711ECBB5F39B48BDF24B1CFA85D34C2F4373437DF27E22044755FA9D856644FE845E8066470D1EBC3475E87C448D0CED090802E13C9D543A4ADD58733FBD1AE58E9C948FE4FBB223EC34FEE3A2F3D1DC981F7281B646B8AB14AB995E88EE89392990CD01224A229C4EA3ED283FE634CBF90352BD04B3C08954AAB5E74B70F338A68D87F1B4907A8130DE9186BD05D0B050B76187C04A446D996235C1735C10D3900F4851C30E99E9CF692E4D19D65BAFCC3F95555859F0F8A7AECA3F57D118CD89E9CEC38B12B438777A6057C6C73BAAA81FEB2A6DF0CCFD873C33BB697B587309579856D4C5C8D3C248D8C708CDC4994A178CA63490A8DC10E49D1752985FE0DB592F885851229C673C6D043A50CF871EB4A38DF7121F9589D29531E8C248B9C81355CF0B6C33CB511694E117580F114151063AB5469E8C121346F34397161021821C5A29AD4045512D468414DB18E4B4022DD169AC8829BAB52CA942648B6AAC23A87C346B4426B10AD1C9452994E5DEEBAF0DAD7BEEC53FB84DCFBD73C9AAE4225F976DFEDD5CA49F934A8D7251CA9873D11B6B933617FDE86A27FCBD64908BFEF2C3DCA32FFDE63BBAB9089456F3EF9FCF114EA107ED61CD4D402E8A15F5F4C94520A5A4CB4561855CB4687C512A65F9DD8787AE77A778B1DB7473F95B4B955C74F62CB5EC6E2ED2CF456546B92875CCB9E8C07D499B8B36AFBF90DB71F6A2412EBAF958EB19695F4F15EDD2B8C32696F3B25CB348CD2BCE4314CAE1659BCD6E2560BB8818F049B583A959A690EEA808C31AFA9DAD04CD1B816CE83F1D9BA0534AA7339B43AFB5C4F33E0A06F7F11EC6B7A689489E16185CF6EEB60264D5F61EF6AA4336DBA2C81B5287F7B16DAC045EF65AA6EDB859AF8187098884DA6B46BBCD0DDA511BB040E45189179795943B9D3838600996E7064B2D042B0360BE09BB4A408C0EFC55F8BFE0746151623A45CC724ABB16569478A1B3048B3C26F0E34EB07DB00A81B68A25C77EB96D132F6056C24C33C3720EDB8648B7A6DE5013BB8572A3D51B94CBC24DA403FA686289CF2BC24509582412F420C2653511D1CFC0D83C6E80EBF1F39C481A1C7A6E18F2CB3DCFF45DCAB8F066A13D9C69268040B1A96CFA10081248D21148CD0BD48D143D02E5ACBDB7E7836F7EEFB30954487101D9423C0165F9C8FBB036389D66B79A8ED6AA079099475FAE47F6076BCC9CD0AA414E3AC185946EE68959B2CA8D8301AE2E6B53AD4336BA2832B9283DAA21A86C40105184ED0A7A7ED47255EE6A13F14B544A8E997A6A8666DED3284BD6F97DC7B26F55BBDDA60D9B5F2F57C8BF6046F6AABBE4D7277FB911F9D3E2917FB166DB216A199B66FD569FBC1F949C5B22A7DA864FB60DBF6A80FE1BC36F6D17BF7CA48A5E82168DA0543E0241FB7D4C27903E0CD4DE56B8539B6EB3FAD002BAEE4A77F7918667AA684794F6E5FE42B412A939C5B968369A19ECBFBE59E03BA496DACFC0478454ACE72396EB3903C547C4F634CE26E2A435AE89806DC8913951991C331FB64103A771C48C0E9B1F804DB430F95B1811CB13C3E1C64E7019AED28A90CB00DF00BB431CE9C06D903E605745C45E1E73BC84C916785C6011B0AE6569E1C10D44F9158D0911C84A790B4F311C4C236C98E022A7C3595A26BB9326464888F7A04B50DEC8DC35FA606FD631BADFA3FBCC91F627D83C68D6BE6F467BF5CD1AEC231ADD3786E994AF0097293EAD13B730ED043712C2C1C3084E083C8272F5C9885864390F29D1CC52092E732D913D9F04AE0E2C9792DB1D747564720F5EF018DD5AAF76EF1298F0C2B3A5DB1B57CE3E600FD36102DC5A2C7EFE8FDC5AA1D1DE6530E9279D5D537339F541A6C636A453964D9FACE4DBDD8F6F739B9E1F38B74EB10D524DEA7D776D83BE6D5865641BD2C76C1B86FA93D7367C6D6B2B73F498916DF846DEF1F597B78E9F6D484F7FFA0BBB5AC1364C111E54C6E1417945092E774E160F20D87F7FF6A3B71F6D5DB6C61E0EFB09E0416C5E993E3C90A339E978A00629F5A196071994E5A5CBE7531EFD8A9BB84D29A6C16A8507AF1DFC977C9070A94CC517EB15463CC818330FF69C485E1E3CD4EC3AF48A64C403F3C3DF9EF948DFF8F1E0D630F9F547D21DF3A07FD4F5C17E33DA97C0F581AB340E102ADC0084F2C9020244FB71DF8CDE8F9FF8C9557B38EE131EE5DAC4327D80208773D201418D523D20645296C33B1F7CF28BB3033BDDA6DAF503750A108ADEF9543E48B854A62210561B012173CC4078FB97C90B046F61F6D787D61901A1A7BBF64F67DE1D3F20D4ACEB7FBEEEB12904848A384070970210564F161020DAAF647A766CDC7150B087E33EE151AE4D2CD307087238271D10D428D5DB31B25096D38BDB863A6CBBDF779B4E3CD9EF5380B06DF95FE583844B652A02A1D20808963103A1F757C90B846D36E68563B9464098F5B2F3D962EBD1717BD1F4CF869799F53D770C84497B8350EA340682CB053CA89C2C1E40B0EFF9E9A215FBD3F2FF610F877DC2835C9B57A60F0FE4684E3A1EA841AAC7832CCAB2E0F4AEE1F76E9D7EC06D426FFE6CABC283F3FEF7E483844B652AF2C06DC483AC31F3E0DAC9E4E5C1BCBACB73EB2EBF62F0E1C1D37FCBA83FF0D0F8F1E0917396874F3D35857810E795B2AB1C78E09E2C1E40B0BF5A90E9BCB163F0BBF670D8273CC8B57965FAF0408EE6A4E3811AA47A3C4094A56BE39E9D278EEEA9759B1A171EEE5178503270413E48B854A6220F18231EA031F3A07F207979F0867FC3DFDFFF85110FF23F7FB12863FBF8F1A026B0DB77FCE014E2419C57CA2E78A3BC6AD2DE2843B0F79FE8EBB2ECAF7EDD1E0EFB8407B936AF4C1F1EC8D19C743C508394BAA2FD082D9BB21CF8CF1F2FBEBB7F5F9AF6B94119EA68A5DA50EE0C9F334EB732ED462316C429D336C72FD3BE96492FBD8D6F92E54AD9DBAED2B6C7A9D2963B8B5BA4AD96F7EB7C6F1CE09472E388EF8DAF65523753359FB281D0CE552F3DDFB3BDE8457B587209159856CFC516A54A1B843B1E35DA0B47A9D10E85C6E2C88F5E232BB411B2A8930672FA1F6AB4CD502B6F58A30D3A2ABECD1A6DF9F1DF518936362CD186EEFE0B10EDC5B4');
INSERT INTO "span_outbox" VALUES(2,1796119902.0,1796119902.0,1796119902.0,2,1103,X'7801B5933D6F133118809336B4CDAB525AD342D200BD542DA0804EEDD001862024967A60003120219D5C9F9558EDD987CF4EC5CEC06FE85ABAB030400523BF0221C4C28A04821F8084EF387A892FB0E1E52CBDCFFB61DF63F4BC06F3EFA2CEB7F71FEE6E9D3E3EBAB5FD7AFB10CDEC7C7C51FFF1E565F746E5FADB4FCF9A5F1BB7FF6CF00A9CEB311110EE5329064C254473297C1EA25330A98CC09760210788FD6A5F9088A13A4C1BB12BE4BEC0CB30AF8D1211D34CF90953B6069A825A6C927E67918B81DC654196E9E5191B557C0596F29A3266EA77C7ACEE1CCC0EA7E016A0A238354A31419FA4933DB87F073761A108A6BB74EA1A4CA84D9BB7E484848976EC64138D2ABE08E79DA0628F0D4B749285DBD072C25CC44607DA9E44A4481D5F06CF4128A17D162846C282ABD873B6C772FB8A6B360CAEC2050794468F34ADE2ABA5B9B2A661905D20AAB72BF9C21E9C75AA5199684BBC09BA0F371FFDECA2A3B19A78074F5F7DFF7C6F7AF54498FFAA47D9C6CE19DA27DA23346237F788EAB18D493BC15F5CB192A5346EC3622E53ACE480875643D7D1B51324FFD37E2443B68766018A5EB6D09034E98D0552F11E176806A662C5294BFEED636358D611A556A0998F6812FB16FC92501D581B010A9D5CB682AFC1FA183653AA0C7BB03C0297B56AC15C218BE3C92FF99E753C');
CREATE TABLE spend_by_agent (
	label_filter BIGINT NOT NULL, 
	width INTEGER NOT NULL, 
	start BIGINT NOT NULL, 
	digest BIGINT NOT NULL, 
	server TEXT NOT NULL, 
	agent_id TEXT NOT NULL, 
	provider TEXT NOT NULL, 
	model TEXT NOT NULL, 
	requests BIGINT DEFAULT '0' NOT NULL, 
	input_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_read_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_write_tokens BIGINT DEFAULT '0' NOT NULL, 
	output_tokens BIGINT DEFAULT '0' NOT NULL, 
	cost BIGINT DEFAULT '0' NOT NULL, 
	priced_charges BIGINT DEFAULT '0' NOT NULL, 
	unpriced_tokens BIGINT DEFAULT '0' NOT NULL, estimated_cost BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_spend_by_agent PRIMARY KEY (label_filter, width, start, digest)
)
 WITHOUT ROWID

;
INSERT INTO "spend_by_agent" VALUES(0,900,1796119200,-7522228355412641945,'east','support','acme','large',40,186200,40000,0,2000,320400000,10,0,0);
INSERT INTO "spend_by_agent" VALUES(0,900,1796119200,1583317637765255848,'east','support','acme','new',1,1000,0,0,0,0,0,1000,0);
INSERT INTO "spend_by_agent" VALUES(0,900,1796119200,5890821421865483663,'push','unknown','','acme:large',1,9,0,0,1,28000,1,0,0);
INSERT INTO "spend_by_agent" VALUES(0,86400,1787443200,-7522228355412641945,'east','support','acme','large',1,500,0,0,0,1000000,1,0,0);
INSERT INTO "spend_by_agent" VALUES(0,86400,1796083200,-7522228355412641945,'east','support','acme','large',40,186200,40000,0,2000,320400000,10,0,0);
INSERT INTO "spend_by_agent" VALUES(0,86400,1796083200,1583317637765255848,'east','support','acme','new',1,1000,0,0,0,0,0,1000,0);
INSERT INTO "spend_by_agent" VALUES(0,86400,1796083200,5890821421865483663,'push','unknown','','acme:large',1,9,0,0,1,28000,1,0,0);
CREATE TABLE spend_by_customer (
	label_filter BIGINT NOT NULL, 
	customer TEXT NOT NULL, 
	width INTEGER NOT NULL, 
	start BIGINT NOT NULL, 
	digest BIGINT NOT NULL, 
	server TEXT NOT NULL, 
	agent_id TEXT NOT NULL, 
	requests BIGINT DEFAULT '0' NOT NULL, 
	input_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_read_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_write_tokens BIGINT DEFAULT '0' NOT NULL, 
	output_tokens BIGINT DEFAULT '0' NOT NULL, 
	cost BIGINT DEFAULT '0' NOT NULL, 
	priced_charges BIGINT DEFAULT '0' NOT NULL, 
	unpriced_tokens BIGINT DEFAULT '0' NOT NULL, estimated_cost BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_spend_by_customer PRIMARY KEY (label_filter, customer, width, start, digest)
)
 WITHOUT ROWID

;
CREATE TABLE spend_by_label (
	label TEXT NOT NULL, 
	width INTEGER NOT NULL, 
	start BIGINT NOT NULL, 
	digest BIGINT NOT NULL, 
	server TEXT NOT NULL, 
	agent_id TEXT NOT NULL, 
	requests BIGINT DEFAULT '0' NOT NULL, 
	input_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_read_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_write_tokens BIGINT DEFAULT '0' NOT NULL, 
	output_tokens BIGINT DEFAULT '0' NOT NULL, 
	cost BIGINT DEFAULT '0' NOT NULL, 
	priced_charges BIGINT DEFAULT '0' NOT NULL, 
	unpriced_tokens BIGINT DEFAULT '0' NOT NULL, estimated_cost BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_spend_by_label PRIMARY KEY (label, width, start, digest)
)
 WITHOUT ROWID

;
CREATE TABLE spend_by_release (
	release TEXT NOT NULL, 
	width INTEGER NOT NULL, 
	start BIGINT NOT NULL, 
	digest BIGINT NOT NULL, 
	server TEXT NOT NULL, 
	agent_id TEXT NOT NULL, 
	requests BIGINT DEFAULT '0' NOT NULL, 
	input_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_read_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_write_tokens BIGINT DEFAULT '0' NOT NULL, 
	output_tokens BIGINT DEFAULT '0' NOT NULL, 
	cost BIGINT DEFAULT '0' NOT NULL, 
	priced_charges BIGINT DEFAULT '0' NOT NULL, 
	unpriced_tokens BIGINT DEFAULT '0' NOT NULL, estimated_cost BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_spend_by_release PRIMARY KEY (release, width, start, digest)
)
 WITHOUT ROWID

;
CREATE TABLE spend_by_session (
	session_pk BIGINT NOT NULL, 
	width INTEGER NOT NULL, 
	start BIGINT NOT NULL, 
	digest BIGINT NOT NULL, 
	server TEXT NOT NULL, 
	agent_id TEXT NOT NULL, 
	customer TEXT NOT NULL, 
	release TEXT NOT NULL, 
	labels JSON NOT NULL, 
	requests BIGINT DEFAULT '0' NOT NULL, 
	input_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_read_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_write_tokens BIGINT DEFAULT '0' NOT NULL, 
	output_tokens BIGINT DEFAULT '0' NOT NULL, 
	cost BIGINT DEFAULT '0' NOT NULL, 
	priced_charges BIGINT DEFAULT '0' NOT NULL, 
	unpriced_tokens BIGINT DEFAULT '0' NOT NULL, estimated_cost BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_spend_by_session PRIMARY KEY (session_pk, width, start, digest)
)
 WITHOUT ROWID

;
INSERT INTO "spend_by_session" VALUES(1,86400,1787443200,3594946814812308914,'east','support','','','[]',1,500,0,0,0,1000000,1,0,0);
INSERT INTO "spend_by_session" VALUES(3,86400,1796083200,3594946814812308914,'east','support','','','[]',40,186200,40000,0,2000,320400000,10,0,0);
INSERT INTO "spend_by_session" VALUES(4,86400,1796083200,3594946814812308914,'east','support','','','[]',1,1000,0,0,0,0,0,1000,0);
INSERT INTO "spend_by_session" VALUES(5,86400,1796083200,-3685515641988602927,'push','unknown','','','[]',1,9,0,0,1,28000,1,0,0);
CREATE TABLE tool_days (
	server TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	width INTEGER NOT NULL, 
	start BIGINT NOT NULL, 
	calls BIGINT DEFAULT '0' NOT NULL, 
	kept_calls BIGINT DEFAULT '0' NOT NULL, 
	result_tokens BIGINT DEFAULT '0' NOT NULL, 
	kept_tokens BIGINT DEFAULT '0' NOT NULL, 
	replayed_tokens BIGINT DEFAULT '0' NOT NULL, 
	replay_cost BIGINT DEFAULT '0' NOT NULL, 
	unpriced_replayed_tokens BIGINT DEFAULT '0' NOT NULL, 
	max_tokens BIGINT DEFAULT '0' NOT NULL, 
	max_payload_bytes BIGINT DEFAULT '0' NOT NULL, 
	findings BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_tool_days PRIMARY KEY (server, tool, width, start)
)
 WITHOUT ROWID

;
INSERT INTO "tool_days" VALUES('east','local:fetch_report',86400,1796083200,1,1,3400,3400,95200,160595600,0,3400,0,2);
CREATE TABLE tool_sizes (
	server TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	bucket BIGINT NOT NULL, 
	width INTEGER NOT NULL, 
	start BIGINT NOT NULL, 
	results BIGINT DEFAULT '0' NOT NULL, 
	tokens BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_tool_sizes PRIMARY KEY (server, tool, bucket, width, start)
)
 WITHOUT ROWID

;
INSERT INTO "tool_sizes" VALUES('east','local:fetch_report',4096,86400,1796083200,1,3400);
CREATE TABLE tools (
	server TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	calls BIGINT DEFAULT '0' NOT NULL, 
	kept_calls BIGINT DEFAULT '0' NOT NULL, 
	result_tokens BIGINT DEFAULT '0' NOT NULL, 
	kept_tokens BIGINT DEFAULT '0' NOT NULL, 
	replayed_tokens BIGINT DEFAULT '0' NOT NULL, 
	replay_cost BIGINT DEFAULT '0' NOT NULL, 
	unpriced_replayed_tokens BIGINT DEFAULT '0' NOT NULL, 
	max_tokens BIGINT DEFAULT '0' NOT NULL, 
	max_payload_bytes BIGINT DEFAULT '0' NOT NULL, findings BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_tools PRIMARY KEY (server, tool)
);
INSERT INTO "tools" VALUES('east','local:fetch_report',1,1,3400,3400,95200,160595600,0,3400,0,2);
CREATE TABLE turnmeter_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT turnmeter_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "turnmeter_version" VALUES('0003');
CREATE TABLE turns (
	session_pk BIGINT NOT NULL, 
	number INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	start DOUBLE NOT NULL, 
	time DOUBLE NOT NULL, 
	turns BIGINT DEFAULT '0' NOT NULL, 
	requests BIGINT DEFAULT '0' NOT NULL, 
	input_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_read_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_write_tokens BIGINT DEFAULT '0' NOT NULL, 
	output_tokens BIGINT DEFAULT '0' NOT NULL, 
	cost BIGINT DEFAULT '0' NOT NULL, 
	reported_cost BIGINT DEFAULT '0' NOT NULL, 
	estimated_cost BIGINT DEFAULT '0' NOT NULL, 
	lower_bound_cost BIGINT DEFAULT '0' NOT NULL, 
	priced_charges BIGINT DEFAULT '0' NOT NULL, 
	unpriced_tokens BIGINT DEFAULT '0' NOT NULL, 
	unmetered_turns BIGINT DEFAULT '0' NOT NULL, 
	unmetered_requests BIGINT DEFAULT '0' NOT NULL, 
	lower_bound_turns BIGINT DEFAULT '0' NOT NULL, 
	replayed_tokens BIGINT DEFAULT '0' NOT NULL, 
	replay_cost BIGINT DEFAULT '0' NOT NULL, 
	source TEXT, 
	main_model TEXT, 
	prompt_tokens BIGINT, 
	history BOOLEAN NOT NULL, 
	warmup BOOLEAN NOT NULL, 
	ended BOOLEAN NOT NULL, 
	lower_bound BOOLEAN NOT NULL, 
	failed BOOLEAN NOT NULL, 
	compacted BOOLEAN NOT NULL, 
	message_tokens BIGINT DEFAULT '0' NOT NULL, 
	late BIGINT DEFAULT '0' NOT NULL, 
	open_since DOUBLE, 
	tools JSON, 
	cancelled BOOLEAN DEFAULT 0 NOT NULL, stop_reason TEXT, corrected BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT pk_turns PRIMARY KEY (session_pk, number)
)
 WITHOUT ROWID

;
INSERT INTO "turns" VALUES(2,1,'unfinished',1796119200.0,1796119200.0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,NULL,NULL,NULL,0,0,0,0,0,0,4,0,1796119202.0,NULL,0,NULL,0);
INSERT INTO "turns" VALUES(3,1,'00000000000000000000000000000001',1796119361.0,1796119362.0,1,4,8200,4000,0,200,11200000,0,0,0,1,0,0,0,0,0,0,'record','acme:large',2050,0,0,1,0,0,0,50,0,NULL,NULL,0,NULL,0);
INSERT INTO "turns" VALUES(3,2,'00000000000000000000000000000002',1796119421.0,1796119422.0,1,4,8400,4000,0,200,11600000,0,0,0,1,0,0,0,0,0,0,'record','acme:large',2100,0,0,1,0,0,0,50,0,NULL,NULL,0,NULL,0);
INSERT INTO "turns" VALUES(3,3,'00000000000000000000000000000003',1796119481.0,1796119482.0,1,4,8600,4000,0,200,12000000,0,0,0,1,0,0,0,0,0,0,'record','acme:large',2150,0,0,1,0,0,0,50,0,NULL,'{"sightings":[["event","local:fetch_report",1796119482.0,"ok","session",3400,null,null,[]]],"calls":[["local:fetch_report",1796119482.0,"ok","session",3400,null,null,true,[]]],"found":[["oversized_result","local:fetch_report"]]}',0,NULL,0);
INSERT INTO "turns" VALUES(3,4,'00000000000000000000000000000004',1796119541.0,1796119542.0,1,4,22400,4000,0,200,39600000,0,0,0,1,0,0,0,0,13600,22829600,'record','acme:large',5600,0,0,1,0,0,0,50,0,NULL,'{"replays":[["local:fetch_report",13600,22829600,""]]}',0,NULL,0);
INSERT INTO "turns" VALUES(3,5,'00000000000000000000000000000005',1796119601.0,1796119602.0,1,4,22600,4000,0,200,40000000,0,0,0,1,0,0,0,0,13600,22867400,'record','acme:large',5650,0,0,1,0,0,0,50,0,NULL,'{"replays":[["local:fetch_report",13600,22867400,""]]}',0,NULL,0);
INSERT INTO "turns" VALUES(3,6,'00000000000000000000000000000006',1796119661.0,1796119662.0,1,4,22800,4000,0,200,40400000,0,0,0,1,0,0,0,0,13600,22907000,'record','acme:large',5700,0,0,1,0,0,0,50,0,NULL,'{"replays":[["local:fetch_report",13600,22907000,""]]}',0,NULL,0);
INSERT INTO "turns" VALUES(3,7,'00000000000000000000000000000007',1796119721.0,1796119722.0,1,4,23000,4000,0,200,40800000,0,0,0,1,0,0,0,0,13600,22943000,'record','acme:large',5750,0,0,1,0,0,0,50,0,NULL,'{"replays":[["local:fetch_report",13600,22943000,""]]}',0,NULL,0);
INSERT INTO "turns" VALUES(3,8,'00000000000000000000000000000008',1796119781.0,1796119782.0,1,4,23200,4000,0,200,41200000,0,0,0,1,0,0,0,0,13600,22980800,'record','acme:large',5800,0,0,1,0,0,0,50,0,NULL,'{"replays":[["local:fetch_report",13600,22980800,""]]}',0,NULL,0);
INSERT INTO "turns" VALUES(3,9,'00000000000000000000000000000009',1796119841.0,1796119842.0,1,4,23400,4000,0,200,41600000,0,0,0,1,0,0,0,0,13600,23016800,'record','acme:large',5850,0,0,1,0,0,0,50,0,NULL,'{"replays":[["local:fetch_report",13600,23016800,""]]}',0,NULL,0);
INSERT INTO "turns" VALUES(3,10,'0000000000000000000000000000000a',1796119901.0,1796119902.0,1,4,23600,4000,0,200,42000000,0,0,0,1,0,0,0,0,13600,23051000,'record','acme:large',5900,0,0,1,0,0,0,50,0,NULL,'{"replays":[["local:fetch_report",13600,23051000,""]]}',0,NULL,0);
INSERT INTO "turns" VALUES(4,1,'0000000000000000000000000000000b',1796119901.0,1796119902.0,1,1,1000,0,0,0,0,0,0,0,0,1000,0,0,0,0,0,'record','acme:new',1000,0,0,1,0,0,0,0,0,NULL,NULL,0,NULL,0);
INSERT INTO "turns" VALUES(5,1,'r1',1796119902.0,1796119902.0,1,1,9,0,0,1,28000,0,0,0,1,0,0,0,0,0,0,'push','acme:large',9,0,0,1,0,0,0,0,0,NULL,NULL,0,NULL,0);
CREATE INDEX ix_sessions_cost_pk ON sessions (cost, pk);
CREATE INDEX ix_sessions_last_time ON sessions (last_time);
CREATE UNIQUE INDEX ix_sessions_server_id ON sessions (server, id);
CREATE INDEX ix_turns_live ON turns (id) WHERE history = 0;
CREATE INDEX ix_turns_open ON turns (open_since) WHERE open_since IS NOT NULL;
CREATE UNIQUE INDEX ix_turns_session_pk_id ON turns (session_pk, id);
CREATE INDEX ix_turns_time ON turns (time);
CREATE INDEX ix_charges_session_pk_turn_number ON charges (session_pk, turn_number);
CREATE INDEX ix_charges_time ON charges (time);
CREATE INDEX ix_charges_unpriced ON charges (provider, model) WHERE cost IS NULL;
CREATE INDEX ix_findings_session_pk_turn_number ON findings (session_pk, turn_number);
CREATE INDEX ix_findings_time ON findings (time);
CREATE INDEX ix_findings_unchecked ON findings (pk) WHERE checked = 0;
CREATE UNIQUE INDEX ix_signals_server_trace_digest ON signals (server, trace, digest);
CREATE INDEX ix_signals_waiting_time ON signals (waiting, time);
CREATE INDEX ix_span_outbox_newest_spans_size_queued ON span_outbox (newest, spans, size, queued);
CREATE INDEX ix_alerts_fired_at_id ON alerts (fired_at, id);
CREATE UNIQUE INDEX ix_alerts_key_rule ON alerts ("key", rule);
CREATE INDEX ix_alerts_prune_after ON alerts (prune_after);
CREATE INDEX ix_alerts_review_at ON alerts (review_at);
CREATE INDEX ix_alerts_session_pk ON alerts (session_pk);
CREATE INDEX ix_alerts_state_rule ON alerts (state, rule);
CREATE INDEX ix_deliveries_destination_resend_at ON deliveries (destination, resend_at);
CREATE INDEX ix_deliveries_state_destination_rule_since ON deliveries (state, destination, rule, since);
CREATE INDEX ix_spend_by_agent_width_start ON spend_by_agent (width, start);
CREATE INDEX ix_spend_by_customer_width_start ON spend_by_customer (width, start);
CREATE INDEX ix_spend_by_release_width_start ON spend_by_release (width, start);
CREATE INDEX ix_spend_by_label_width_start ON spend_by_label (width, start);
CREATE INDEX ix_spend_by_session_width_start ON spend_by_session (width, start);
CREATE INDEX ix_tool_days_width_start ON tool_days (width, start);
CREATE INDEX ix_tool_sizes_width_start ON tool_sizes (width, start);
CREATE INDEX ix_agent_names_agent ON agent_names (agent);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('span_outbox',2);
COMMIT;
