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
	detail JSON NOT NULL, agent_id TEXT, cumulative BOOLEAN DEFAULT 0 NOT NULL, announces_end BOOLEAN DEFAULT 0 NOT NULL, when_idle TEXT, stamp JSON, 
	CONSTRAINT pk_alerts PRIMARY KEY (id)
);
INSERT INTO "alerts" VALUES('19f29bf378c7fe12','cap','spend','session:east/runaway','session:east/runaway','session','runaway','east','support','runaway',3,'firing',NULL,'100',0,1,'money',320400000,320400000,100000000,NULL,NULL,NULL,1796119902.0,1796119902.0,NULL,1796123502.0,NULL,'{"since":1796119902.0,"key":"session:east/runaway","unpriced_tokens":0,"estimated_cost":0,"last_level":"100","late":null}','support',1,0,'idle',NULL);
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
	external_ref TEXT, held_until DOUBLE DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_deliveries PRIMARY KEY (alert_id, destination)
);
INSERT INTO "deliveries" VALUES('19f29bf378c7fe12','ops','cap','waiting',1796119902.0,1796206302.0,0,0,0,0,NULL,NULL,NULL,NULL,0.0);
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
INSERT INTO "findings" VALUES(2,'east',3,4,1796119542.0,'replay_growth','local:fetch_report',3126,1000,27200000,'{"prompt_tokens":5600,"first_turn":3,"tool_1":"local:fetch_report","tokens_1":3400}',1);
CREATE TABLE follow_ups (
	server TEXT NOT NULL, 
	trace TEXT NOT NULL, 
	turn TEXT NOT NULL, 
	CONSTRAINT pk_follow_ups PRIMARY KEY (server, trace)
)
 WITHOUT ROWID

;
CREATE TABLE gaps (
	customer TEXT NOT NULL, 
	width INTEGER NOT NULL, 
	start BIGINT NOT NULL, 
	digest BIGINT NOT NULL, 
	server TEXT NOT NULL, 
	agent_id TEXT NOT NULL, 
	release TEXT NOT NULL, 
	labels JSON NOT NULL, 
	turns BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_gaps PRIMARY KEY (customer, width, start, digest)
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
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["east","support","message"]',0,1787479200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["east","support","model"]',0,1787479200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["east","support","pause"]',0,1787479200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["east","support","system"]',0,1787479200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["east","support","tools"]',0,1787479200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["east","support","trimming"]',0,1787479200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["east","support","unknown"]',0,1787479200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["push","unknown","message"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["push","unknown","model"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["push","unknown","pause"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["push","unknown","system"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["push","unknown","tools"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["push","unknown","trimming"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["push","unknown","unknown"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["east","support","message"]',0,1787479200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["east","support","model"]',0,1787479200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["east","support","pause"]',0,1787479200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["east","support","system"]',0,1787479200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["east","support","tools"]',0,1787479200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["east","support","trimming"]',0,1787479200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["east","support","unknown"]',0,1787479200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["push","unknown","message"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["push","unknown","model"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["push","unknown","pause"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["push","unknown","system"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["push","unknown","tools"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["push","unknown","trimming"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["push","unknown","unknown"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cost','["east","support","acme","large"]',0,1787479200.0,321400000);
INSERT INTO "metric_totals" VALUES('turnmeter.cost','["push","unknown","","acme:large"]',0,1796119902.0,28000);
INSERT INTO "metric_totals" VALUES('turnmeter.estimated_cost','["east","support","acme","large"]',0,1787479200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.estimated_cost','["push","unknown","","acme:large"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["east","cache_break",""]',0,1787479200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["east","context_limit",""]',0,1787479200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["east","demoted_result","local:fetch_report"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["east","oversized_result","local:fetch_report"]',0,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["east","payload_cap","local:fetch_report"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["east","replay_growth","local:fetch_report"]',0,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["east","tool_error","local:fetch_report"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["east","tool_timeout","local:fetch_report"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["push","cache_break",""]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["push","context_limit",""]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["east","support","instructions"]',0,1787479200.0,86200000);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["east","support","messages"]',0,1787479200.0,18000000);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["east","support","other"]',0,1787479200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["east","support","output"]',0,1787479200.0,20000000);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["east","support","replies"]',0,1787479200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["east","support","results"]',0,1787479200.0,197200000);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["push","unknown","instructions"]',0,1796119902.0,18000);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["push","unknown","messages"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["push","unknown","other"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["push","unknown","output"]',0,1796119902.0,10000);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["push","unknown","replies"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["push","unknown","results"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["east","support","instructions"]',0,1787479200.0,80100);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["east","support","messages"]',0,1787479200.0,9000);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["east","support","other"]',0,1787479200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["east","support","output"]',0,1787479200.0,2000);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["east","support","replies"]',0,1787479200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["east","support","results"]',0,1787479200.0,98600);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["push","unknown","instructions"]',0,1796119902.0,9);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["push","unknown","messages"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["push","unknown","other"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["push","unknown","output"]',0,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["push","unknown","replies"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["push","unknown","results"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.replay_cost','["east","local:fetch_report"]',0,1796119902.0,190400000);
INSERT INTO "metric_totals" VALUES('turnmeter.replayed_tokens','["east","local:fetch_report"]',0,1796119902.0,95200);
INSERT INTO "metric_totals" VALUES('turnmeter.requests','["east","support","acme","large"]',0,1787479200.0,41);
INSERT INTO "metric_totals" VALUES('turnmeter.requests','["east","support","acme","new"]',0,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.requests','["push","unknown","","acme:large"]',0,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.sessions','["east","support"]',0,1787479200.0,3);
INSERT INTO "metric_totals" VALUES('turnmeter.sessions','["push","unknown"]',0,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["east","support","acme","large","cache_read"]',0,1787479200.0,40000);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["east","support","acme","large","cache_write"]',0,1787479200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["east","support","acme","large","output"]',0,1787479200.0,2000);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["east","support","acme","large","uncached_input"]',0,1787479200.0,146700);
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
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cached_ratio','["east","support"]',0,1787479200.0,2646871338);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cached_ratio','["east","support"]',1,1787479200.0,2);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cached_ratio','["east","support"]',3,1796119902.0,7);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cached_ratio','["east","support"]',6,1796119902.0,3);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cached_ratio','["push","unknown"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cached_ratio','["push","unknown"]',1,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cost','["east","support"]',0,1787479200.0,321400000);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cost','["east","support"]',2,1787479200.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cost','["east","support"]',6,1796119902.0,3);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cost','["east","support"]',7,1796119902.0,7);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cost','["push","unknown"]',0,1796119902.0,28000);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cost','["push","unknown"]',1,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.input_tokens','["east","support"]',0,1787479200.0,187700);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.input_tokens','["east","support"]',1,1787479200.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.input_tokens','["east","support"]',2,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.input_tokens','["east","support"]',6,1796119902.0,3);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.input_tokens','["east","support"]',7,1796119902.0,7);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.input_tokens','["push","unknown"]',0,1796119902.0,9);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.input_tokens','["push","unknown"]',1,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.output_tokens','["east","support"]',0,1787479200.0,2000);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.output_tokens','["east","support"]',1,1787479200.0,2);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.output_tokens','["east","support"]',4,1796119902.0,10);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.output_tokens','["push","unknown"]',0,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.output_tokens','["push","unknown"]',1,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turns','["east","support"]',0,1787479200.0,12);
INSERT INTO "metric_totals" VALUES('turnmeter.turns','["push","unknown"]',0,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.unpriced_tokens','["east","support","acme","large"]',0,1787479200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.unpriced_tokens','["east","support","acme","new"]',0,1796119902.0,1000);
INSERT INTO "metric_totals" VALUES('turnmeter.unpriced_tokens','["push","unknown","","acme:large"]',0,1796119902.0,0);
CREATE TABLE parts_by_agent (
	agent_id TEXT NOT NULL, 
	width INTEGER NOT NULL, 
	start BIGINT NOT NULL, 
	digest BIGINT NOT NULL, 
	server TEXT NOT NULL, 
	instructions_tokens BIGINT DEFAULT '0' NOT NULL, 
	instructions_cost BIGINT DEFAULT '0' NOT NULL, 
	messages_tokens BIGINT DEFAULT '0' NOT NULL, 
	messages_cost BIGINT DEFAULT '0' NOT NULL, 
	replies_tokens BIGINT DEFAULT '0' NOT NULL, 
	replies_cost BIGINT DEFAULT '0' NOT NULL, 
	results_tokens BIGINT DEFAULT '0' NOT NULL, 
	results_cost BIGINT DEFAULT '0' NOT NULL, 
	output_tokens BIGINT DEFAULT '0' NOT NULL, 
	output_cost BIGINT DEFAULT '0' NOT NULL, 
	lost_tokens BIGINT DEFAULT '0' NOT NULL, 
	lost_cost BIGINT DEFAULT '0' NOT NULL, 
	model_change_tokens BIGINT DEFAULT '0' NOT NULL, 
	model_change_cost BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_parts_by_agent PRIMARY KEY (agent_id, width, start, digest)
)
 WITHOUT ROWID

;
INSERT INTO "parts_by_agent" VALUES('support',900,1796119200,5778768023831853481,'east',79600,85200000,9000,18000000,0,0,98600,197200000,2000,20000000,0,0,0,0);
INSERT INTO "parts_by_agent" VALUES('support',86400,1787443200,5778768023831853481,'east',500,1000000,0,0,0,0,0,0,0,0,0,0,0,0);
INSERT INTO "parts_by_agent" VALUES('support',86400,1796083200,5778768023831853481,'east',79600,85200000,9000,18000000,0,0,98600,197200000,2000,20000000,0,0,0,0);
INSERT INTO "parts_by_agent" VALUES('unknown',900,1796119200,5903550665188671897,'push',9,18000,0,0,0,0,0,0,1,10000,0,0,0,0);
INSERT INTO "parts_by_agent" VALUES('unknown',86400,1796083200,5903550665188671897,'push',9,18000,0,0,0,0,0,0,1,10000,0,0,0,0);
CREATE TABLE properties (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	CONSTRAINT pk_properties PRIMARY KEY (name)
);
INSERT INTO "properties" VALUES('timezone','UTC');
INSERT INTO "properties" VALUES('currency','USD');
INSERT INTO "properties" VALUES('expired_until','1787479200.0');
INSERT INTO "properties" VALUES('alerts_version','2');
CREATE TABLE received_spans (
	pk INTEGER NOT NULL, 
	trace TEXT NOT NULL, 
	span TEXT NOT NULL, 
	parent TEXT NOT NULL, 
	start DOUBLE NOT NULL, 
	"end" DOUBLE NOT NULL, 
	role TEXT NOT NULL, 
	instrument BIGINT NOT NULL, 
	input_tokens BIGINT, 
	facts JSON NOT NULL, 
	received DOUBLE NOT NULL, 
	due DOUBLE, 
	outcome JSON, 
	expires DOUBLE NOT NULL, 
	CONSTRAINT pk_received_spans PRIMARY KEY (pk)
);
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
INSERT INTO "servers" VALUES('east',1787479200.0,12,42,187700,40000,0,2000,321400000,0,0,0,11,1000,0,0,0,95200,190400000,3,0,0,NULL,NULL,NULL,NULL,0,0,0,0,NULL,NULL,0.0,NULL,'{"name":"parlant","merges":{"record":"final","metadata":"running_total","logs":"additive","follow_up":"extra","push":"unique"},"turn_is_request":false,"has_history":true,"has_trace_ids":true,"has_lifespans":true,"has_payload_cap":true,"sdk_services":["built-in","local"],"is_traced":false}',0);
INSERT INTO "servers" VALUES('main',1796119200.0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,'parlant3','logs',1796119202.0,NULL,0,0,1,0,NULL,1796119200.0,0.0,'{"watermark":null,"cursor":null,"history_read":true,"rechecked":null,"version":"3.3.2","retry":{}}','{"name":"parlant","merges":{"record":"final","metadata":"running_total","logs":"additive","follow_up":"extra"},"turn_is_request":false,"has_history":true,"has_trace_ids":true,"has_lifespans":true,"has_payload_cap":true,"sdk_services":["built-in","local"],"is_traced":false}',0);
INSERT INTO "servers" VALUES('push',1796119902.0,1,1,9,0,0,1,28000,0,0,0,1,0,0,0,0,0,0,1,0,0,NULL,NULL,NULL,NULL,0,0,0,0,NULL,NULL,0.0,NULL,'{"name":"push","merges":{"push":"unique"},"turn_is_request":true,"has_history":false,"has_trace_ids":false,"has_lifespans":false,"has_payload_cap":false,"sdk_services":[],"is_traced":false}',0);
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
INSERT INTO "sessions" VALUES(1,'east','old','support','support','','[]',1787479199.0,1787479200.0,1,1,500,0,0,0,1000000,0,0,0,1,0,0,0,0,0,0,'{}','{"state":[false,1,0,0],"prompts":[["acme:large",500,600,0,0,[],[],[],500,null]],"threads":[[1,"","acme:large","acme:large",500,0,0,1787479200.0,null,null,"",0,0,false,false,false,0,0,[],{},0,0,1,{},[]]],"parts":[500,1000000,0,0,0,0,0,0,0,0,0,0,0,0]}',1,1,0,0,NULL,'',2,NULL);
INSERT INTO "sessions" VALUES(2,'main','open','Support','support','','[]',1796119200.0,1796119200.0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,'{}',NULL,1,0,2,0,'c314701021ea991e@1796119200.000','',2,-7867333961478173713);
INSERT INTO "sessions" VALUES(3,'east','runaway','support','support','','[]',1796119361.0,1796119902.0,10,40,186200,40000,0,2000,320400000,0,0,0,10,0,0,0,0,95200,190400000,'{"oversized_result":1,"replay_growth":1}','{"state":[false,10,0,0],"holdings":[["local:fetch_report",3,3400,3400,1,28,95200,190400000,true,2400,3400,6800000]],"additions":[[3,"local:fetch_report",3400]],"prompts":[["acme:large",450,6062,3400,0,[],[],[],2000,null]],"threads":[[1,"","acme:large","acme:large",5900,200,0,1796119902.0,null,null,"",1000,1000,true,false,false,0,0,[],{},0,0,10,{},[]]],"results":[[3,"local:fetch_report",3400,1,3400,98600,197200000]],"parts":[78600,85200000,9000,18000000,0,0,98600,197200000,2000,20000000,0,0,0,0],"message_tokens":500}',10,0,0,0,NULL,'',1,NULL);
INSERT INTO "sessions" VALUES(4,'east','new','support','support','','[]',1796119901.0,1796119902.0,1,1,1000,0,0,0,0,0,0,0,0,1000,0,0,0,0,0,'{}','{"state":[false,1,0,0],"prompts":[["acme:new",1000,1100,0,0,[],[],[],1000,null]],"threads":[[1,"","acme:new","acme:new",1000,0,0,1796119902.0,null,null,"",0,0,false,false,false,0,0,[],{},0,0,1,{},[]]],"parts":[1000,0,0,0,0,0,0,0,0,0,0,0,0,0]}',1,0,0,0,NULL,'',1,NULL);
INSERT INTO "sessions" VALUES(5,'push','run','unknown','','','[]',1796119902.0,1796119902.0,1,1,9,0,0,1,28000,0,0,0,1,0,0,0,0,0,0,'{}','{"state":[true,1796119902.0,0,0],"prompts":[["acme:large",9,109,0,0,[9,0,0],[0,0,0],[false,false,false],0,null]],"threads":[[1,"unknown","acme:large",":acme:large",9,1,0,1796119902.0,null,null,"",9,0,false,false,false,0,9,[],{},0,0,1,{},[]]],"parts":[9,18000,0,0,0,0,0,0,1,10000,0,0,0,0]}',1,0,0,0,NULL,'',1,NULL);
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
INSERT INTO "silences" VALUES('5a4417d8',NULL,'agent:other','',1796119902.0,1796123502.0);
CREATE TABLE span_outbox (
	pk INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	queued DOUBLE NOT NULL, 
	oldest DOUBLE NOT NULL, 
	newest DOUBLE NOT NULL, 
	spans INTEGER NOT NULL, 
	size INTEGER NOT NULL, 
	payload BLOB NOT NULL
);
INSERT INTO "span_outbox" VALUES(1,1787479200.0,1787479200.0,1787479200.0,2,1203,X'7801B5933F68144114C62FB9FC7D4A8C63A2E75DD4BD439370C2924A898D11522D088258CA32D97DB90C773BB3CECC9E58696F696B63152436F6D6220816D67662A58D6229E8CCBAE7ED9FD3CE6D76E0FBDEFBDEBCFD2D793303CBDF8EBDDE3EBCD66A3E7C76E5E5D193AB4FC9C2AB8F2F767693BB9FB76BC3B7FD0FFBEF1A376A3BFB87F6E05D80D33DE43E656E20F810A5A29A09EEB290CC425D0C42EF3C9CCC0CD4BCB5CB69846411E65512C7426AAF09CB3A913C428DD255284D0F3207334895EEAE303E147DF4D34A27ABD89AF2366035EB296294BF13D3BE4B703C5FE2ADC18942B8192B17DD02328E0E122991070FECDC776EEFDAB9C7A23DD93B9962899A490CBD16AC96749E447B66F8E9C694770ECE944489F712545AA572075A2599F138D1BE3697E58AD41BDFEBDE3A38254F408303F425D270649C6ED4CC2EDA137DF725D398377660AD641489CEA5DA669B95C1D2D0D04F974C16DBB5ECF11C3855EA1608A58DE3C7F3AFEF6FEEDDBA4E3E4D44E9CBE6E39F47FEA37EE70F54FF15A12AB15D080EA8760654F670AB6EC2FF829261D01A0D072B1942B11443161A4A53D48C4E83084D83919E7D623712210EC83CCCA6196653A304892A165C61D9D1CEA364D7E80BC97A8C9305988B250B5019DAFE816A232F164073E06C367CA2CC4FE45631EBC2C582630C59D16CE9B80C97267853D0AA66079A057315B6162C8D112AD16349CCCAADE29A5F874554A3455FD3418EB35FC8B99AD1');
INSERT INTO "span_outbox" VALUES(2,1796119902.0,1796119362.0,1796119902.0,23,19875,X'7801ED5C0D6CD4E619BEBB84E4F2F19798408F0B902F26C008E176174292A39A18B41D93DB690CC6A42195C3B9FB9218EEECC3F61102641BEACAD28D028389515AB6C0CAD82A0D18D328503AB189966CAAD66E436D357E36FA03682D53AB966DEAD669AF7D67DF8F1D5FD6E3C2455C848415BFFE3EFBF5E3E779BE37F64B5D2F4595B6F41F3BE57CFF37BDBDB3179CD9E5B7314F5E43936FBA16D9AA5BE8D1B0C14C47933A091F60394F50E0D7135162654EE03D5C88AA40E5628C67BBD91E661AAA4A04B1F0BFECE1D90851F64BB168541065C68D2AE598C847884C448F444418872A43A58495E4866A8E5F2FAC2501F5489C38C26B6766A1898931852811E3B3AAE38E4363520F61A6A0F16993C74F4D9BBA0651C9A9833151247CB0871A854A562CBF9F694555C99DCA96725D34C25EEB1F1F538326661CC8C722ED70550E979D998AEEC9D82992753122C912EC2E65685493B19BE3A3313920431678892A71F57D162E1E67C404D960170988840D2503FB6B21B0CE34B05BE464A2453A5C36B88F53320285989C36ED809DF994E1D4D469430135FF54455D5BED231FF8DAFEB290C16842C67041419221E2FCE9938F97BDB77521F58E29D2CE9EB97F7F70ECA30CAD632EEF083382BA0105BB58198759B193784B98DAC1900610550201DED509844545613D170210AB4884FD6C304260006D7FE2467B22428884A972344A9D03B2A56159245254E025921951970A2825950141E43A399E72A2B2A8C805890498B340B22B75671ADC309A9C38F99804CF98C708B639A83E2D2209B5CC6000DC1C34C32458855B7AB402BA3AE44E0B36815C0D1A9704520686143C268E57F678E011E222AC4C94474066C3A96833E13507E5BCF7E64B038B0F3EF707BFEDE01B575C2AAF857BDD938BBC66CE6F4D56BCE6C899D75E5954B0BCF683EB3DF0EF8A05AFFDF5A9AA43CFFFFA5BA6BC06485BFE9F9F4D109F450FD23AE68681D732415DE4354DF14A5C00B682E3350D43D9794D8BA42E3B0D7EAD8472FEF69DFD371F7584B0DFF6D1ECD766AABC76EE1C35ABC86BE6BC36CF8AD74A72E6B5BDF7152CAFAD5B72A9AAFBDC650B5EFBE86B6BCEC8BBFB16323E836BEDE0F810C7774AD4A4866A44A14A41B1FFDC46905F7031B1B0BCF26C49852D813B2AC548278E7337A24949694FFCD2B31606A54C06737BCCA26541085330795808B2E1051D440E76C1E4CA9AC25D8B5CC6D1750F3DE0764F4BBD206DFA3017E164F0D837CADD47EC6601413626116A971DEDB0AF36CEBA1A8B44999584F0BCC666AF17C7276CC44A6EB0DC45B03A01163AB0AF11C0E8C15F86DFC5D3852599ED9130C7AB715D9C240B624F2396044CE0E01EB0A3B03A825875A980A34A6C8720624EC66C27CBF11EF7B2548FA85D5007B781F2A3D665EA69E10ED20D637470241C92E0A4442C11194690E0B43AC079B230B780576B2674B5C7CCA503BFDCF3FDA357CA2EBD5A47EB4C330C6A96496545354BAA19504CC1A999CE1C595DBA1649DD7298A959E5A27BFBFEF6F5EF7C388C686BA8251B4830A62E918530363EE85EBB5FA3B645DA06B0BCB68C33962452C7037DAF4CAC5B14028B2F164D592C6359AE04C7C92279EB07DC4C7D2A51A9236A8FB35A6421920425196672DA925C196A2D89CA94A3D24E9D1F67C87B29E5ACB8B0FBF0E88F97FAFDB665EB5E6E565DC49431A3E7175D84B98B68B67211A5D95CC4744369256D215EEAFAC651A5E65598659F6723174F442EBE6861236E5D7C6D8BF4B9A7173233D0B4A42C2B5B00E86898ED5117ED890257FF1AB852B769582051020894FF7EF297FEFCE442C693867D65BC84F249D484862A341E8D8D8F1FE814856EB96BE587E049122836F324B3CD5C86EA493247BACD86E4842BAB2181526B32279ABE67E4C37DD6C2B53C6D4707EC0F40A15077115DAC8495C4F0B8BD071C8BAFA925E158C08340058C27DD3802F4017521098704CC0B32261BE07681DDC0A6F6A74B006791E67D0C864624739532A56A5ED87628F9E07AAFC7DBD4AA389D0E56CC8B8F611A51753277ED61A83F7B06F78ECC297BAA958A87C78DDF0FEDE82973E307B552ABEBC6904EE50CF03CD5F3F5E02E763DC1ED84F07033E209815BD0ACDD19094B1C1F248D98E543F150E546E364BEE63537E2E6F93314272983570423A7B2BC87599A4AF3F153CFCD03323F75A0098150C81309078476C903557A36C4CA2CF55D07DAEED844AB73D00B36D14A42E905B4512CE9465ACD1EEC34054D81A40E4E13320527F909CD32DDDB4BBD6BAC6A83929E7AA2694BFBDCF17B695D5387C12F678AF65DE597EBACAADA71312D38C3AC6B6456C3AC4552FDC860DC4651CEB5EFCF15D6FB1FD9ECB73D73F2FC62D5B8C9CB4BEE2B1A3773E336DFCAB88DCAD9B80D1C2B5CE3F6958D6BD84387AD8CDBA6EA234BAE6ECC83711B218ADC3664456EF135E2F9F38A8AAC9B99DC53972745068AFCDDB9BFBFFEF09A590B689D2C87419133D9B8A8C85A19A3D4A5B064C129B24E7E5915598BA40E1A15B98C723E7FF582E3E1CFFB89DFE6B09D5DAA2AF24BFBFEAD6CE41D7623F1059A162B452ECB5991771E2F5C457EA8D3B7FF05D94A91ED5FF8E6D82F1EBDE38A7C7AD03572BF1DEDCFE31AD9D73464496E6B03496E1D16497E669045F22E07DA51388BE4DB90BB3C693290E491F098FEF71EFBD1755AA7CBBC93A3918F8B9A9CD46485270B4E9375FACBAAC95AA4D92AB99C721ED8F6E0F6CF8C8F6DF3DB562E39B94AD5E4FA373E5036F20EBB91A8C9AD569A5C9EB326BFFE8BC2D5E450DDE8AF0E2CB6D2E4BE4757FEE9CC9B775C93EF58DDDAD732544DF6358124FB8745924746DD3AF7D4E549918122AF9507B7AED8BA4FA475B2CC3B351AD9B8A8C849455658B2E0145927BFAC8AAC459A29B293729E9E1E19E876EF78DB6F3BBEFD585855E4CDB3DF5536F20EBB91A8C86D568AECCC5991FB7F59B88ABCD9CD9E3A5C65A5C8E37EE57DA2C175E8F6BF703042EAD64DDE212B32FC25B9C55B5464BD6E9D7BEAF2A4C840913B7F3C6DCE9ED29A7FD13A59E69D1A8D6C5C54E4A4222B2C59708AAC935F5645D622CD14B982724E39FDF8C5B73E3EFD80DF865EFDC94655912F44DF5236F20EBB91A8C87E2B45AEC859916F9C285C459EB4EAEAC455575FB07805F07BFF280BEC7DE82E56E421BFDCE56B0545F6151539A9C839A72E4F8A0C14F9626DB9F7D6D6B3DFA675B2CC3B351AD9B8A8C849455658B2E0145927BFAC8AAC459A2932A29CBD2B766E3B7E68E74ABFAD7DEA813E55911B4F5E5236F20EBB91A8C8AC9522A39C15F9D8C9C255E457A2CBFEF9F6CFAD14B9E6D397EBCBB6DCC58A3CE437949ABC45454E7B51BD29E7D4E5499181228F1D3FDAEBDCB3F4655A27CBBC53A3918D8B8A9C546485250B4E9175F2CBAAC85A2475CDF872FF68CAB9F7BF7FBCFCE69EDDA5460C40E397C19A23418321F8B8E66E6B8CD46EA5C6591A23D9B33746BA51CECC1CC217724AE79921F745A2B3F44552060304253F2E52B63C196D91B4865A265FBFC578B57D4F4AD7A61BE5D43E53A09D5F3AF342DF96FAE7681D7279059811CF0D4EB52F1200F77674459A3A485724FDD1D03EA6D53E474FF4444AEC9F9EFA8996F27194D6110921A7965480DB27E88964877E4C963D9100670D43EC89A4C0E3FF6A89842D5B22C170FF03AAD0B8C4');
INSERT INTO "span_outbox" VALUES(3,1796119902.0,1796119902.0,1796119902.0,2,1184,X'7801B593BF6FD34014809336B4CD5329AD69216980DA550B2820AB1D1860084262E90D0C20062424EB6A3F25A7C677E67C978A9D81BF811558581800C1C85F811062614502C1C286C4D998D8B1031B5EEEA4F7BD1F77FECE7AD280E5B761F7EBBBF7372E1D7DF5F4EADECBBDC7D6C2FE8767CDEF9F9FF72ED72EBEF9F8B0FDA575EDCF866CC0893E728F32D7177C8432A68A09EEB2C03A02B3527372065632809A55B99C866835615EF3032E0E39598765A5250F51A1746394A68635078D48C783EE2AE32371805E9A6967193B75720ED6B29A2242F9BB635A7709168B29A403565EDCD75222F7EF2793DDBE759DB461250F26BB64EA06CCC85D93B7560A711DEE9BC9665A75721A4E968212EF698C559C861DE894C28C475A79CA9C842748939C05BB84F8D41FA0279106395733E774A6728792292C829B70AA040AAD269AD6C9F9CA5C69D3C04B2FD06A3AB5EC23361C2F55F345AC0CF1DAEBDDD9BDFBB367FD98AA89FDE8C18B6F9F6ECE6F8E85F9AF7A546DEC1EF30754D9D40FF1CA90CA3EEECC9A09FEE28A912CA18903AB994C91142316180DCB8E6E8D91EC4FBBA10870682D02E4BDC8F6B893C438123CC6A99853742BB9584F48D667DC5A80B948321FE37F6BDB2A3A3D61DE06B4B393E8D83C19B7E25D17B62680DCBA325B2317607B0A9B9A57856D589F80ABF675602977AAA453A266969E445CF394584815266F41D16141BC5F0503916A');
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
CREATE TABLE spend_by_release (
	release TEXT NOT NULL, 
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
	unpriced_tokens BIGINT DEFAULT '0' NOT NULL, 
	estimated_cost BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_spend_by_release PRIMARY KEY (release, width, start, digest)
)
 WITHOUT ROWID

;
INSERT INTO "spend_by_release" VALUES('',86400,1787443200,-7522228355412641945,'east','support','acme','large',1,500,0,0,0,1000000,1,0,0);
INSERT INTO "spend_by_release" VALUES('',86400,1796083200,-7522228355412641945,'east','support','acme','large',40,186200,40000,0,2000,320400000,10,0,0);
INSERT INTO "spend_by_release" VALUES('',86400,1796083200,1583317637765255848,'east','support','acme','new',1,1000,0,0,0,0,0,1000,0);
INSERT INTO "spend_by_release" VALUES('',86400,1796083200,5890821421865483663,'push','unknown','','acme:large',1,9,0,0,1,28000,1,0,0);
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
CREATE TABLE spend_by_stamp (
	customer TEXT NOT NULL, 
	width INTEGER NOT NULL, 
	start BIGINT NOT NULL, 
	digest BIGINT NOT NULL, 
	server TEXT NOT NULL, 
	agent_id TEXT NOT NULL, 
	release TEXT NOT NULL, 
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
	estimated_cost BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_spend_by_stamp PRIMARY KEY (customer, width, start, digest)
)
 WITHOUT ROWID

;
INSERT INTO "spend_by_stamp" VALUES('',86400,1787443200,-7589793899712241675,'east','support','','acme','large',1,500,0,0,0,1000000,1,0,0);
INSERT INTO "spend_by_stamp" VALUES('',86400,1796083200,-7589793899712241675,'east','support','','acme','large',40,186200,40000,0,2000,320400000,10,0,0);
INSERT INTO "spend_by_stamp" VALUES('',86400,1796083200,-4575282912719199486,'push','unknown','','','acme:large',1,9,0,0,1,28000,1,0,0);
INSERT INTO "spend_by_stamp" VALUES('',86400,1796083200,5876859101898863876,'east','support','','acme','new',1,1000,0,0,0,0,0,1000,0);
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
	findings BIGINT DEFAULT '0' NOT NULL, first_send_tokens BIGINT DEFAULT '0' NOT NULL, first_send_cost BIGINT DEFAULT '0' NOT NULL, cap_saves_tokens BIGINT DEFAULT '0' NOT NULL, cap_saves_cost BIGINT DEFAULT '0' NOT NULL, trim_saves_tokens BIGINT DEFAULT '0' NOT NULL, trim_saves_cost BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_tool_days PRIMARY KEY (server, tool, width, start)
)
 WITHOUT ROWID

;
INSERT INTO "tool_days" VALUES('east','local:fetch_report',86400,1796083200,1,1,3400,3400,95200,190400000,0,3400,0,2,3400,6800000,69600,139200000,0,0);
CREATE TABLE tool_sessions (
	server TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	session_pk BIGINT NOT NULL, 
	width INTEGER NOT NULL, 
	start BIGINT NOT NULL, 
	digest BIGINT NOT NULL, 
	release TEXT NOT NULL, 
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
	first_send_tokens BIGINT DEFAULT '0' NOT NULL, 
	first_send_cost BIGINT DEFAULT '0' NOT NULL, 
	cap_saves_tokens BIGINT DEFAULT '0' NOT NULL, 
	cap_saves_cost BIGINT DEFAULT '0' NOT NULL, 
	trim_saves_tokens BIGINT DEFAULT '0' NOT NULL, 
	trim_saves_cost BIGINT DEFAULT '0' NOT NULL, 
	first_used BIGINT DEFAULT '0' NOT NULL, 
	last_used BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_tool_sessions PRIMARY KEY (server, tool, session_pk, width, start, digest)
)
 WITHOUT ROWID

;
INSERT INTO "tool_sessions" VALUES('east','local:fetch_report',3,86400,1796083200,-1970711489451281740,'',1,1,3400,3400,95200,190400000,0,3400,0,0,3400,6800000,69600,139200000,0,0,1796119482000,1796119902000);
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
	max_payload_bytes BIGINT DEFAULT '0' NOT NULL, findings BIGINT DEFAULT '0' NOT NULL, first_send_tokens BIGINT DEFAULT '0' NOT NULL, first_send_cost BIGINT DEFAULT '0' NOT NULL, cap_saves_tokens BIGINT DEFAULT '0' NOT NULL, cap_saves_cost BIGINT DEFAULT '0' NOT NULL, trim_saves_tokens BIGINT DEFAULT '0' NOT NULL, trim_saves_cost BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_tools PRIMARY KEY (server, tool)
);
INSERT INTO "tools" VALUES('east','local:fetch_report',1,1,3400,3400,95200,190400000,0,3400,0,2,3400,6800000,69600,139200000,0,0);
CREATE TABLE turnmeter_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT turnmeter_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "turnmeter_version" VALUES('0004');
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
	cancelled BOOLEAN DEFAULT 0 NOT NULL, stop_reason TEXT, corrected BOOLEAN DEFAULT 0 NOT NULL, thread BIGINT DEFAULT '0' NOT NULL, stored_at DOUBLE, 
	CONSTRAINT pk_turns PRIMARY KEY (session_pk, number)
)
 WITHOUT ROWID

;
INSERT INTO "turns" VALUES(2,1,'unfinished',1796119200.0,1796119200.0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,NULL,NULL,NULL,0,0,0,0,0,0,4,0,1796119202.0,NULL,0,NULL,0,0,1796119202.0);
INSERT INTO "turns" VALUES(3,1,'00000000000000000000000000000001',1796119361.0,1796119362.0,1,4,8200,4000,0,200,11200000,0,0,0,1,0,0,0,0,0,0,'record','acme:large',2050,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",8200,4000,0,9200000],["output","",null,200,0,0,2000000]]}',0,NULL,0,0,1796119902.0);
INSERT INTO "turns" VALUES(3,2,'00000000000000000000000000000002',1796119421.0,1796119422.0,1,4,8400,4000,0,200,11600000,0,0,0,1,0,0,0,0,0,0,'record','acme:large',2100,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",8200,4000,0,9200000],["messages","",null,200,0,0,400000],["output","",null,200,0,0,2000000]]}',0,NULL,0,0,1796119902.0);
INSERT INTO "turns" VALUES(3,3,'00000000000000000000000000000003',1796119481.0,1796119482.0,1,4,8600,4000,0,200,12000000,0,0,0,1,0,0,0,0,0,0,'record','acme:large',2150,0,0,1,0,0,0,50,0,NULL,'{"sightings":[["event","local:fetch_report",1796119482.0,"ok","session",3400,null,null,[]]],"calls":[["local:fetch_report",1796119482.0,"ok","session",3400,null,null,true,[]]],"found":[["oversized_result","local:fetch_report"]],"shares":[["instructions","","acme:large",4800,4000,0,2400000],["messages","",null,400,0,0,800000],["first","local:fetch_report",null,3400,0,0,6800000],["cap","local:fetch_report",null,2400,0,0,4800000],["output","",null,200,0,0,2000000]]}',0,NULL,0,0,1796119902.0);
INSERT INTO "turns" VALUES(3,4,'00000000000000000000000000000004',1796119541.0,1796119542.0,1,4,22400,4000,0,200,39600000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5600,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",8200,4000,0,9200000],["messages","",null,600,0,0,1200000],["replay","local:fetch_report",null,13600,0,0,27200000],["cap","local:fetch_report",null,9600,0,0,19200000],["output","",null,200,0,0,2000000]]}',0,NULL,0,0,1796119902.0);
INSERT INTO "turns" VALUES(3,5,'00000000000000000000000000000005',1796119601.0,1796119602.0,1,4,22600,4000,0,200,40000000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5650,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",8200,4000,0,9200000],["messages","",null,800,0,0,1600000],["replay","local:fetch_report",null,13600,0,0,27200000],["cap","local:fetch_report",null,9600,0,0,19200000],["output","",null,200,0,0,2000000]]}',0,NULL,0,0,1796119902.0);
INSERT INTO "turns" VALUES(3,6,'00000000000000000000000000000006',1796119661.0,1796119662.0,1,4,22800,4000,0,200,40400000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5700,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",8200,4000,0,9200000],["messages","",null,1000,0,0,2000000],["replay","local:fetch_report",null,13600,0,0,27200000],["cap","local:fetch_report",null,9600,0,0,19200000],["output","",null,200,0,0,2000000]]}',0,NULL,0,0,1796119902.0);
INSERT INTO "turns" VALUES(3,7,'00000000000000000000000000000007',1796119721.0,1796119722.0,1,4,23000,4000,0,200,40800000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5750,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",8200,4000,0,9200000],["messages","",null,1200,0,0,2400000],["replay","local:fetch_report",null,13600,0,0,27200000],["cap","local:fetch_report",null,9600,0,0,19200000],["output","",null,200,0,0,2000000]]}',0,NULL,0,0,1796119902.0);
INSERT INTO "turns" VALUES(3,8,'00000000000000000000000000000008',1796119781.0,1796119782.0,1,4,23200,4000,0,200,41200000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5800,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",8200,4000,0,9200000],["messages","",null,1400,0,0,2800000],["replay","local:fetch_report",null,13600,0,0,27200000],["cap","local:fetch_report",null,9600,0,0,19200000],["output","",null,200,0,0,2000000]]}',0,NULL,0,0,1796119902.0);
INSERT INTO "turns" VALUES(3,9,'00000000000000000000000000000009',1796119841.0,1796119842.0,1,4,23400,4000,0,200,41600000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5850,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",8200,4000,0,9200000],["messages","",null,1600,0,0,3200000],["replay","local:fetch_report",null,13600,0,0,27200000],["cap","local:fetch_report",null,9600,0,0,19200000],["output","",null,200,0,0,2000000]]}',0,NULL,0,0,1796119902.0);
INSERT INTO "turns" VALUES(3,10,'0000000000000000000000000000000a',1796119901.0,1796119902.0,1,4,23600,4000,0,200,42000000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5900,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",8200,4000,0,9200000],["messages","",null,1800,0,0,3600000],["replay","local:fetch_report",null,13600,0,0,27200000],["cap","local:fetch_report",null,9600,0,0,19200000],["output","",null,200,0,0,2000000]]}',0,NULL,0,0,1796119902.0);
INSERT INTO "turns" VALUES(4,1,'0000000000000000000000000000000b',1796119901.0,1796119902.0,1,1,1000,0,0,0,0,0,0,0,0,1000,0,0,0,0,0,'record','acme:new',1000,0,0,1,0,0,0,0,0,NULL,'{"shares":[["instructions","","acme:new",1000,0,0,null]]}',0,NULL,0,0,1796119902.0);
INSERT INTO "turns" VALUES(5,1,'r1',1796119902.0,1796119902.0,1,1,9,0,0,1,28000,0,0,0,1,0,0,0,0,0,0,'push','acme:large',9,0,0,1,0,0,0,0,0,NULL,'{"shares":[["instructions","","acme:large",9,0,0,18000],["output","",null,1,0,0,10000]]}',0,NULL,0,0,1796119902.0);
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
CREATE INDEX ix_spend_by_session_width_start ON spend_by_session (width, start);
CREATE INDEX ix_tool_days_width_start ON tool_days (width, start);
CREATE INDEX ix_tool_sizes_width_start ON tool_sizes (width, start);
CREATE INDEX ix_agent_names_agent ON agent_names (agent);
CREATE UNIQUE INDEX ix_received_spans_trace_span ON received_spans (trace, span);
CREATE INDEX ix_received_spans_expires ON received_spans (expires);
CREATE INDEX ix_received_spans_waiting ON received_spans (due) WHERE due IS NOT NULL;
CREATE INDEX ix_received_spans_requests ON received_spans (input_tokens, "end", instrument) WHERE input_tokens IS NOT NULL;
CREATE INDEX ix_sessions_agent_id_last_time ON sessions (agent_id, last_time);
CREATE INDEX ix_sessions_customer ON sessions (customer);
CREATE INDEX ix_spend_by_stamp_width_start ON spend_by_stamp (width, start);
CREATE INDEX ix_spend_by_release_width_start ON spend_by_release (width, start);
CREATE INDEX ix_gaps_width_start ON gaps (width, start);
CREATE INDEX ix_tool_sessions_width_start ON tool_sessions (width, start);
CREATE INDEX ix_tool_sessions_first_used ON tool_sessions (server, tool, first_used);
CREATE INDEX ix_parts_by_agent_width_start ON parts_by_agent (width, start);
CREATE INDEX ix_turns_stored_at ON turns (stored_at);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('span_outbox',3);
COMMIT;
