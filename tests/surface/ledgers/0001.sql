BEGIN TRANSACTION;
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
	fires INTEGER NOT NULL, 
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
	detail JSON NOT NULL, 
	CONSTRAINT pk_alerts PRIMARY KEY (id)
);
INSERT INTO "alerts" VALUES('19f29bf378c7fe12','cap','spend','session:east/runaway','session:east/runaway','session','runaway','east','support','runaway',3,'firing',NULL,'100',0,1,'money',320400000,320400000,100000000,NULL,NULL,NULL,1796119902.0,1796119902.0,NULL,1796123502.0,NULL,'{"unpriced_tokens":0,"last_level":"100"}');
CREATE TABLE changes (
	pk INTEGER NOT NULL, 
	session_pk BIGINT NOT NULL, 
	CONSTRAINT pk_changes PRIMARY KEY (pk)
);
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
	estimated BOOLEAN NOT NULL, 
	CONSTRAINT pk_charges PRIMARY KEY (pk)
);
INSERT INTO "charges" VALUES(1,4,1,1796119902.0,'acme','new',1,1000,0,0,0,0,0,NULL,'unpriced',0);
INSERT INTO "charges" VALUES(2,3,1,1796119362.0,'acme','large',4,8200,4000,0,0,200,0,11200000,'prices',0);
INSERT INTO "charges" VALUES(3,3,2,1796119422.0,'acme','large',4,8400,4000,0,0,200,0,11600000,'prices',0);
INSERT INTO "charges" VALUES(4,3,3,1796119482.0,'acme','large',4,8600,4000,0,0,200,0,12000000,'prices',0);
INSERT INTO "charges" VALUES(5,3,4,1796119542.0,'acme','large',4,22400,4000,0,0,200,0,39600000,'prices',0);
INSERT INTO "charges" VALUES(6,3,5,1796119602.0,'acme','large',4,22600,4000,0,0,200,0,40000000,'prices',0);
INSERT INTO "charges" VALUES(7,3,6,1796119662.0,'acme','large',4,22800,4000,0,0,200,0,40400000,'prices',0);
INSERT INTO "charges" VALUES(8,3,7,1796119722.0,'acme','large',4,23000,4000,0,0,200,0,40800000,'prices',0);
INSERT INTO "charges" VALUES(9,3,8,1796119782.0,'acme','large',4,23200,4000,0,0,200,0,41200000,'prices',0);
INSERT INTO "charges" VALUES(10,3,9,1796119842.0,'acme','large',4,23400,4000,0,0,200,0,41600000,'prices',0);
INSERT INTO "charges" VALUES(11,3,10,1796119902.0,'acme','large',4,23600,4000,0,0,200,0,42000000,'prices',0);
INSERT INTO "charges" VALUES(12,5,1,1796119902.0,'','acme:large',1,9,0,0,0,1,0,28000,'prices',0);
CREATE TABLE deliveries (
	alert_id TEXT NOT NULL, 
	destination TEXT NOT NULL, 
	rule TEXT NOT NULL, 
	state TEXT NOT NULL, 
	since DOUBLE NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	attempts BIGINT DEFAULT '0' NOT NULL, 
	news BIGINT DEFAULT '0' NOT NULL, 
	told BIGINT DEFAULT '0' NOT NULL, 
	owes_end BOOLEAN NOT NULL, 
	sent_at DOUBLE, 
	resend_at DOUBLE, 
	problem TEXT, 
	memo TEXT, 
	CONSTRAINT pk_deliveries PRIMARY KEY (alert_id, destination)
);
INSERT INTO "deliveries" VALUES('19f29bf378c7fe12','ops','cap','waiting',1796119902.0,1796206302.0,0,0,0,0,NULL,NULL,NULL,NULL);
CREATE TABLE delta_marks (
	metric TEXT NOT NULL, 
	labels TEXT NOT NULL, 
	accepted JSON NOT NULL, 
	accepted_time DOUBLE NOT NULL, 
	offered JSON, 
	offered_time DOUBLE, 
	attempts BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_delta_marks PRIMARY KEY (metric, labels)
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
	progress JSON, 
	CONSTRAINT pk_servers PRIMARY KEY (name)
);
INSERT INTO "servers" VALUES('east',1796119200.0,12,42,187700,40000,0,2000,321400000,0,0,0,11,1000,0,0,0,95200,160595600,3,0,0,NULL,NULL,NULL,NULL,0,0,0,0,NULL,NULL,0.0,NULL);
INSERT INTO "servers" VALUES('main',1796119200.0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,'parlant3','logs',1796119202.0,NULL,0,0,1,0,NULL,1796119200.0,0.0,'{"watermark":null,"cursor":null,"history_read":true,"retry":{}}');
INSERT INTO "servers" VALUES('push',1796119902.0,1,1,9,0,0,1,28000,0,0,0,1,0,0,0,0,0,0,1,0,0,NULL,NULL,NULL,NULL,0,0,0,0,NULL,NULL,0.0,NULL);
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
	trend JSON, 
	last_turn_number BIGINT DEFAULT '0' NOT NULL, 
	retired_turns BIGINT DEFAULT '0' NOT NULL, 
	next_offset BIGINT DEFAULT '0' NOT NULL, 
	spare_message_tokens BIGINT DEFAULT '0' NOT NULL, 
	version TEXT, 
	CONSTRAINT pk_sessions PRIMARY KEY (pk)
);
INSERT INTO "sessions" VALUES(1,'east','old','support','support','','[]',1787479199.0,1787479200.0,1,1,500,0,0,0,1000000,0,0,0,1,0,0,0,0,0,0,'{}','{"state":[false,1,0,0],"baselines":[["acme:large",500,600,0,0,500,0,0,1787479200,null,null,"",0,[],[],[]]]}',1,1,0,0,NULL);
INSERT INTO "sessions" VALUES(2,'main','open','Support','support','','[]',1796119200.0,1796119200.0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,'{}',NULL,1,0,2,0,'c314701021ea991e@1796119200.000');
INSERT INTO "sessions" VALUES(3,'east','runaway','support','support','','[]',1796119361.0,1796119902.0,10,40,186200,40000,0,2000,320400000,0,0,0,10,0,0,0,0,95200,160595600,'{"oversized_result":1,"replay_growth":1}','{"state":[false,10,0,0],"holdings":[["local:fetch_report",3,3400,3400,1,28,95200,160595600,true]],"additions":[[3,"local:fetch_report",3400]],"baselines":[["acme:large",450,6062,3400,0,5900,1000,0,1796119902,null,null,"",0,[],[],[]]]}',10,0,0,0,NULL);
INSERT INTO "sessions" VALUES(4,'east','new','support','support','','[]',1796119901.0,1796119902.0,1,1,1000,0,0,0,0,0,0,0,0,1000,0,0,0,0,0,'{}','{"state":[false,1,0,0],"baselines":[["acme:new",1000,1100,0,0,1000,0,0,1796119902,null,null,"",0,[],[],[]]]}',1,0,0,0,NULL);
INSERT INTO "sessions" VALUES(5,'push','run','unknown','','','[]',1796119902.0,1796119902.0,1,1,9,0,0,1,28000,0,0,0,1,0,0,0,0,0,0,'{}','{"state":[true,1796119902.0,0,0],"baselines":[["acme:large",9,109,0,0,9,0,0,1796119902,null,null,"",0,[9,0,0],[0,0,0],[false,false,false]]]}',1,0,0,0,NULL);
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
INSERT INTO "signals" VALUES(2,'main','unfinished',-2933374600424113934,1796119200.0,'["used",0.1,"","unknown",[1,700,0,0,0,0,0],null]',1);
INSERT INTO "signals" VALUES(3,'main','unfinished',3616006500571085195,1796119200.0,'["named",0.101,"","large"]',1);
INSERT INTO "signals" VALUES(4,'main','unfinished',3556167624131043750,1796119200.0,'["sighting","result","built-in:docs",1796119200.0,"ok","session",1202,4614,null]',1);
CREATE TABLE silences (
	id TEXT NOT NULL, 
	rule TEXT, 
	subject TEXT, 
	comment TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	CONSTRAINT pk_silences PRIMARY KEY (id)
);
INSERT INTO "silences" VALUES('a313040c',NULL,'agent:other','',1796119902.0,1796123502.0);
CREATE TABLE span_outbox (
	pk INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	queued DOUBLE NOT NULL, 
	oldest DOUBLE NOT NULL, 
	newest DOUBLE NOT NULL, 
	spans INTEGER NOT NULL, 
	size INTEGER NOT NULL, 
	payload BLOB NOT NULL
);
INSERT INTO "span_outbox" VALUES(1,1796119902.0,1796119362.0,1796119902.0,23,16913,X'7801ED5B0D6C13D71DB7F3E9BCF0911C811A07C88B093042F0EC2484986ECAA0ED98AEAD1A913169919AE462BF24179C3B73774E0823DD5017966E50287494B2B1850EC6546924631AA49476D9444B36556AB7A1B652808D7E006A47D5AA651F6C4CFBDFD9E7D8BECB1996387116AC4839F9FEF7DEDDBBDFFFF7FBBDE7F7A7AEA6A11C53F4C74C593EF96D57D7F23567F6BA4DF40FAEA0F9D7AD6B4D7915F66C38A017A379CD84AB67588787E7DA89203212CB730ED64B65A14C21C0311D4C27BD08E5868218F82F3938A68DC8E7C580DFCF0B126D43395240E0DA8844048748046887CA40698411A5E23C966BE737917AE54A1CBAC269A697A1B9A136793F1182BD2AEDCE4233222FA117A0D9519D076F4DED3A1F51235D7B028240384F27958E5237D6DC4FAF46B92327E523F9B9EC083B8D3F2E3A1FCD8DB9900BB435C253A558CDF442744FCC49816C0E105112E1741A6D47F931A759CE1F90EA2518054EA452AD3D5F8287C731311EC6D342EA05C27847027B0B20B05037B0436025A246A6584DF01E17C404F20129AADB2133FD39CDAD29DD7AEB95F1A7B20A2B0B1EFFD455F9E72A1AA33931CD797851828873A70776657CBCA38AFAB12ED206CFDC7FC833B39BB6873197708469415D8C3C2D8C847D8CD04C9CA974C168480388CA8100EFBC10C2FC02DFCE7A01C40A12E13CE36923D0807A3EF4A21D6DBC97F8A84C94AEF4411746C2451EA87A5E609B598EB2A00CBFC07A88088832C0A935F2641498309A1FBAB5800819E4D04269052A8A8A1801526C30C069055AA213AC80293A5A865421B24505EB002A1FCD1A81492C4274B82885B2DC7BFDB5A175CFBDF807B7E9B9772E59152EF275D9E6DFE5227D4E2A35E2A2943173D11B6B93968B7E74B513FE2E1970D15F7E987BF4A5DF7C47978B006935FFFEF91CE1147AD01EC6DC0470512CA8A70F170194928E8BC208B968D1F8A254CAF2BB0F0F5DEF4EF162B7E9E6F2B7962A5C74F62CB5EC2E17E97351991117A58E998B0EDC97B45CB479FD85DC8EB3170DB8E8E663AD67A47D3D55B44BE30E9B58CECB72CD2235AF380F512887976D36BB9580ED2262C027D50EA6669942B8A3220C6BE83A5B099A3722B2A12F1D9BA0514AA7319B432F5AE2791F059DFB780FE35BD344244F0B742E7B775B01B26A5B0F7BD5219B6D51E403A9DDFBD83656022F7B2DD376DCAC17E0610222A1F69AD16E7383B6D7062C10B957E2C56525E54E270E765882E5B1C1520BC14A07986FC2AE1200A3037F15BE0B0E171625A653C42CA7C4B5B0A2C40B9D2558E431818B3BC1F6C12C0462154B8EFD726C132F6056C24C33C3720EDB8648B7A63E5013BB8572A3D51B94DBC24DA403DA686289CF2BC24D09582412B420C26D3511D1CF40DF3C6E80FBF1F39C481A1C7A6E18F8E59E67FA2E655C78B3D01E669A0950A0582A9B3E0A040492740AA4F2027523454F8172D6DEDBF3C137BFF7D90422A4B8806C219E80327DE47D589B9C4EB35BA5A3B5EA0130F3E8D3F5C8F6608E99139A35C8A4139C48E9324FCC94550E0E26B83AAD4DB50ED9E8A24872515A545350598020A208CB15F4FCA8E9AADCD426E297A8941C33F5D40CCDB8A75196ACF3FB8E65DFAA76BB4D1B36BF5EAE28FF8219D9ABEE2ABFBEF2971B297F5A3CE55FAC5976889AC6A659BFD527AF0725E792C8A9B6E1936DC3AF1A48FF8DE1B7B68B5F3E52452F418B46A4543E0240FB7D4C27287D58507B5BE1496DBA61F5A10974DD95EEEE230DCF54D18E28ECCBED85D44AA4E614E7A2D96866B0FDFA6681EF905A6A3F031F1142B19E8F58AEE70C141F11DBD2389B8893D6B82602962147C644D5E498F1B00D1A388D236674D8FC002CA28595BF8511B13C301C6EEC0497E12AAD08B90CF00DB03AC4910EDC06F401AB2A22F6F298E3254CB6C0EB028B80752D4B0B0F6E20CAAF684C884056CA4B788AE1601A61C10417391DCED232D99D34314242BC075D82F246C6AED1076BB38ED1FD1EDD678EB43FC1F0A059FBBE19EDD5376BB08E68F4DC188653BE035CA6F8B44EDCC2B413DC4808072F233820F00ACAD537236291E53CA444334A25B8CCB544F67C12B83AB05C0AB73BE8EA48720FDEF018DD5AAF76ED1234E185674BB737AE9C7DC01E568709706BB1F2F37FE4D60A8DD62E83A49F74764DE572EA834C8D6D48A72C9B3E59C9B7BB1FDFE6363D3F706E9D621BA49AD4FBEEDA067DDBB0CAC836A48FD9360CF527AF6DF8DAD656E6E83123DBF08DBCE3EB2F6F1D3FDB909EFEF41776B5826D98227A5019470FCA2B4A70B973B2F40092FDF7673F7AFBD1D6656BECE1B49F003D88E595E9A3077236279D1EA8494A7DA8D5830CCAF2D2E5F3298F7EC54DDCA614D360B5A207AF1DFC977C9070A84CC51FD62B8CF42063CC7AB0E744F2EAC143CDAE43AF48467A607EF8DB331FE91B3F3DB8354C7EFD9174C77AD03FEAFC60BF19ED4BE0FCC0551A47102ADC2008E593250890EDC77D337A3F7EE22757EDE1BC4F78966B8965FA08829CCE4927086A96EA0942266539BCF3C127BF383BB0D36DAA5D3F50A70842D13B9FCA070987CA541484D546829039664178FB97C92B08DEC2ECAF0FAD3312849EEEDA3F9D7977FC04A1665DFFF3758F4D2141A8882308EE521084D593250890ED57323D3B36EE3828D8C3799FF02CD712CBF41104399D934E10D42CD55B31B25096D38BDB863A6CBBDF779B4E3CD9EF530461DBF2BFCA070987CA5414844A2341B08C59107A7F95BC82B0CDC6BC702CD7481066BDEC7CB6D87A74DC7E68FA67C3CBCCFA9E3B168449FB05A1D4692C082E17E841E564E90124FB9E9F2E5AB13F2DFF1FF670DA273CC9B5BC327DF440CEE6A4D3033549F5F4208BB22C38BD6BF8BD5BA71F709BD09B3FDBAAE8C179FF7BF241C2A13215F5C06DA4075963D6836B2793570FE6D55D9E5B77F915838D074FFF2DA3FEC043E3A7078F9CB33C7CEAA929A407717E527695831EB8274B0F20D95F2DC874DED831F85D7B38ED139EE45A5E993E7A206773D2E9819AA4D415EDA6836CCA72E03F7FBCF8EEFE7D696E53E3C2C33D8A1E940C5C900FA0EC68B4D23C286F83ED2BD3AD2CAFD1480BE294E599E397E55DCBA497DEC61E34B932EAB6ABF2EC71AAF2E4C6E216E5A9E59C3AFBCB029C525E16B1BFEC5A26753355B375018076AE7AE9F99EED452FDAC3904B28C0B4782EB628557900DCF1A8C95B384A4D5E283516476E728AACC843C8A20E1AC0E97FA8C933436DA4614D1EE0A8F8366BF2E4D77F472579D8B0240F9AD3739D88B2746DDCB3F3C4D13DB5DAB79270419A8AAE9331621A3466D7D93F90BCAEF30DFF86BFBFFF0B23D799FFF98B4519DBC7CF75D60476FB8E1F9C42AE33CEC61517EC5B593569FB5620D9FB4FF47559F657BF6E0FA77DC2935CCB2BD3C775CAD99C74AE534DD2FF0262EFC5B4');
INSERT INTO "span_outbox" VALUES(2,1796119902.0,1796119902.0,1796119902.0,2,1103,X'7801B5933D6F133118809336B4CDAB525AD342D200BD542DA0804EEDD001862024967A60003120219D5C9F9558EDD987CF4EC5CEC06FE85ABAB030400523BF0221C4C28A04821F8084EF387A892FB0E1E52CBDCFFB61DF63F4BC06F3EFA2CEB7F71FEE6E9D3E3EBAB5FD7AFB10CDEC7C7C51FFF1E565F746E5FADB4FCF9A5F1BB7FF6CF00A9CEB311110EE5329064C254473297C1EA25330A98CC09760210788FD6A5F9088A13A4C1BB12BE4BEC0CB30AF8D1211D34CF90953B6069A825A6C927E67918B81DC654196E9E5191B557C0596F29A3266EA77C7ACEE1CCC0EA7E016A0A238354A31419FA4933DB87F073761A108A6BB74EA1A4CA84D9BB7E484848976EC64138D2ABE08E79DA0628F0D4B749285DBD072C25CC44607DA9E44A4481D5F06CF4128A17D162846C282ABD873B6C772FB8A6B360CAEC2050794468F34ADE2ABA5B9B2A661905D20AAB72BF9C21E9C75AA5199684BBC09BA0F371FFDECA2A3B19A78074F5F7DFF7C6F7AF54498FFAA47D9C6CE19DA27DA23346237F788EAB18D493BC15F5CB192A5346EC3622E53ACE480875643D7D1B51324FFD37E2443B68766018A5EB6D09034E98D0552F11E176806A662C5294BFEED636358D611A556A0998F6812FB16FC92501D581B010A9D5CB682AFC1FA183653AA0C7BB03C0297B56AC15C218BE3C92FF99E753C');
CREATE TABLE spend (
	width INTEGER NOT NULL, 
	start BIGINT NOT NULL, 
	server TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	agent_id TEXT NOT NULL, 
	labels TEXT NOT NULL, 
	provider TEXT NOT NULL, 
	model TEXT NOT NULL, 
	requests BIGINT DEFAULT '0' NOT NULL, 
	input_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_read_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_write_tokens BIGINT DEFAULT '0' NOT NULL, 
	output_tokens BIGINT DEFAULT '0' NOT NULL, 
	cost BIGINT DEFAULT '0' NOT NULL, 
	priced_charges BIGINT DEFAULT '0' NOT NULL, 
	unpriced_tokens BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_spend PRIMARY KEY (width, start, server, agent, agent_id, labels, provider, model)
)
 WITHOUT ROWID

;
INSERT INTO "spend" VALUES(900,1787479200,'east','support','support','[]','acme','large',1,500,0,0,0,1000000,1,0);
INSERT INTO "spend" VALUES(900,1796119200,'east','support','support','[]','acme','large',40,186200,40000,0,2000,320400000,10,0);
INSERT INTO "spend" VALUES(900,1796119200,'east','support','support','[]','acme','new',1,1000,0,0,0,0,0,1000);
INSERT INTO "spend" VALUES(900,1796119200,'push','unknown','','[]','','acme:large',1,9,0,0,1,28000,1,0);
INSERT INTO "spend" VALUES(86400,1787443200,'east','support','support','[]','acme','large',1,500,0,0,0,1000000,1,0);
INSERT INTO "spend" VALUES(86400,1796083200,'east','support','support','[]','acme','large',40,186200,40000,0,2000,320400000,10,0);
INSERT INTO "spend" VALUES(86400,1796083200,'east','support','support','[]','acme','new',1,1000,0,0,0,0,0,1000);
INSERT INTO "spend" VALUES(86400,1796083200,'push','unknown','','[]','','acme:large',1,9,0,0,1,28000,1,0);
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
	max_payload_bytes BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_tools PRIMARY KEY (server, tool)
);
INSERT INTO "tools" VALUES('east','local:fetch_report',1,1,3400,3400,95200,160595600,0,3400,0);
CREATE TABLE turnmeter_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT turnmeter_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "turnmeter_version" VALUES('0001');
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
	cancelled BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT pk_turns PRIMARY KEY (session_pk, number)
)
 WITHOUT ROWID

;
INSERT INTO "turns" VALUES(2,1,'unfinished',1796119200.0,1796119200.0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,NULL,NULL,NULL,0,0,0,0,0,0,4,0,1796119202.0,NULL,0);
INSERT INTO "turns" VALUES(3,1,'00000000000000000000000000000001',1796119361.0,1796119362.0,1,4,8200,4000,0,200,11200000,0,0,0,1,0,0,0,0,0,0,'record','acme:large',2050,0,0,1,0,0,0,50,0,NULL,NULL,0);
INSERT INTO "turns" VALUES(3,2,'00000000000000000000000000000002',1796119421.0,1796119422.0,1,4,8400,4000,0,200,11600000,0,0,0,1,0,0,0,0,0,0,'record','acme:large',2100,0,0,1,0,0,0,50,0,NULL,NULL,0);
INSERT INTO "turns" VALUES(3,3,'00000000000000000000000000000003',1796119481.0,1796119482.0,1,4,8600,4000,0,200,12000000,0,0,0,1,0,0,0,0,0,0,'record','acme:large',2150,0,0,1,0,0,0,50,0,NULL,'{"sightings":[["event","local:fetch_report",1796119482.0,"ok","session",3400,null,null]],"calls":[["local:fetch_report",1796119482.0,"ok","session",3400,null,null,true]],"found":[["oversized_result","local:fetch_report"]]}',0);
INSERT INTO "turns" VALUES(3,4,'00000000000000000000000000000004',1796119541.0,1796119542.0,1,4,22400,4000,0,200,39600000,0,0,0,1,0,0,0,0,13600,22829600,'record','acme:large',5600,0,0,1,0,0,0,50,0,NULL,'{"replays":[["local:fetch_report",13600,22829600]]}',0);
INSERT INTO "turns" VALUES(3,5,'00000000000000000000000000000005',1796119601.0,1796119602.0,1,4,22600,4000,0,200,40000000,0,0,0,1,0,0,0,0,13600,22867400,'record','acme:large',5650,0,0,1,0,0,0,50,0,NULL,'{"replays":[["local:fetch_report",13600,22867400]]}',0);
INSERT INTO "turns" VALUES(3,6,'00000000000000000000000000000006',1796119661.0,1796119662.0,1,4,22800,4000,0,200,40400000,0,0,0,1,0,0,0,0,13600,22907000,'record','acme:large',5700,0,0,1,0,0,0,50,0,NULL,'{"replays":[["local:fetch_report",13600,22907000]]}',0);
INSERT INTO "turns" VALUES(3,7,'00000000000000000000000000000007',1796119721.0,1796119722.0,1,4,23000,4000,0,200,40800000,0,0,0,1,0,0,0,0,13600,22943000,'record','acme:large',5750,0,0,1,0,0,0,50,0,NULL,'{"replays":[["local:fetch_report",13600,22943000]]}',0);
INSERT INTO "turns" VALUES(3,8,'00000000000000000000000000000008',1796119781.0,1796119782.0,1,4,23200,4000,0,200,41200000,0,0,0,1,0,0,0,0,13600,22980800,'record','acme:large',5800,0,0,1,0,0,0,50,0,NULL,'{"replays":[["local:fetch_report",13600,22980800]]}',0);
INSERT INTO "turns" VALUES(3,9,'00000000000000000000000000000009',1796119841.0,1796119842.0,1,4,23400,4000,0,200,41600000,0,0,0,1,0,0,0,0,13600,23016800,'record','acme:large',5850,0,0,1,0,0,0,50,0,NULL,'{"replays":[["local:fetch_report",13600,23016800]]}',0);
INSERT INTO "turns" VALUES(3,10,'0000000000000000000000000000000a',1796119901.0,1796119902.0,1,4,23600,4000,0,200,42000000,0,0,0,1,0,0,0,0,13600,23051000,'record','acme:large',5900,0,0,1,0,0,0,50,0,NULL,'{"replays":[["local:fetch_report",13600,23051000]]}',0);
INSERT INTO "turns" VALUES(4,1,'0000000000000000000000000000000b',1796119901.0,1796119902.0,1,1,1000,0,0,0,0,0,0,0,0,1000,0,0,0,0,0,'record','acme:new',1000,0,0,1,0,0,0,0,0,NULL,NULL,0);
INSERT INTO "turns" VALUES(5,1,'r1',1796119902.0,1796119902.0,1,1,9,0,0,1,28000,0,0,0,1,0,0,0,0,0,0,'push','acme:large',9,0,0,1,0,0,0,0,0,NULL,NULL,0);
CREATE INDEX ix_sessions_cost_pk ON sessions (cost, pk);
CREATE INDEX ix_sessions_customer_last_time ON sessions (customer, last_time);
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
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('span_outbox',2);
COMMIT;
