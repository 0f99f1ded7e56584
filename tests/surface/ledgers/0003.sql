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
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["east","support","message"]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["east","support","model"]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["east","support","pause"]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["east","support","system"]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["east","support","tools"]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["east","support","trimming"]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["east","support","unknown"]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["push","unknown","message"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["push","unknown","model"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["push","unknown","pause"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["push","unknown","system"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["push","unknown","tools"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["push","unknown","trimming"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.cost','["push","unknown","unknown"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["east","support","message"]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["east","support","model"]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["east","support","pause"]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["east","support","system"]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["east","support","tools"]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["east","support","trimming"]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["east","support","unknown"]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["push","unknown","message"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["push","unknown","model"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["push","unknown","pause"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["push","unknown","system"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["push","unknown","tools"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["push","unknown","trimming"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.cache_loss.tokens','["push","unknown","unknown"]',0,1796119902.0,0);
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
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["east","support","instructions"]',0,1796119200.0,85200000);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["east","support","messages"]',0,1796119200.0,18000000);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["east","support","other"]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["east","support","output"]',0,1796119200.0,20000000);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["east","support","replies"]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["east","support","results"]',0,1796119200.0,197200000);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["push","unknown","instructions"]',0,1796119902.0,18000);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["push","unknown","messages"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["push","unknown","other"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["push","unknown","output"]',0,1796119902.0,10000);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["push","unknown","replies"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["push","unknown","results"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["east","support","instructions"]',0,1796119200.0,79600);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["east","support","messages"]',0,1796119200.0,9000);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["east","support","other"]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["east","support","output"]',0,1796119200.0,2000);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["east","support","replies"]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["east","support","results"]',0,1796119200.0,98600);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["push","unknown","instructions"]',0,1796119902.0,9);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["push","unknown","messages"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["push","unknown","other"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["push","unknown","output"]',0,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["push","unknown","replies"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["push","unknown","results"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.replay_cost','["east","local:fetch_report"]',0,1796119902.0,190400000);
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
INSERT INTO "servers" VALUES('east',1796119200.0,12,42,187700,40000,0,2000,321400000,0,0,0,11,1000,0,0,0,95200,190400000,3,0,0,NULL,NULL,NULL,NULL,0,0,0,0,NULL,NULL,0.0,NULL,'{"name":"parlant","merges":{"record":"final","metadata":"running_total","logs":"additive","follow_up":"extra","push":"unique"},"turn_is_request":false,"has_history":true,"has_trace_ids":true,"has_lifespans":true,"has_payload_cap":true,"sdk_services":["built-in","local"],"is_traced":false}',0);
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
INSERT INTO "silences" VALUES('56bb0bef',NULL,'agent:other','',1796119902.0,1796123502.0);
CREATE TABLE span_outbox (
	pk INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	queued DOUBLE NOT NULL, 
	oldest DOUBLE NOT NULL, 
	newest DOUBLE NOT NULL, 
	spans INTEGER NOT NULL, 
	size INTEGER NOT NULL, 
	payload BLOB NOT NULL
);
INSERT INTO "span_outbox" VALUES(1,1796119902.0,1796119362.0,1796119902.0,23,16982,X'7801ED5C0D6C13D71DB793103B2F7C2447A08E03E4C50418C178761292986ACAA0EDA8AE9D964199B448C55CEC97E4C0BE3377E78430B20D75B06CA32D2A13A5A5ACA12BA3AA54604CA321A55336D1924DD5DA6DA8ADC6C7463F006D636A55D826B64EFBDFD9E7AFBB5CB20527CE4C1489A7DCFFDEBB7BF7FBFF7EBFF7EEFE50570B508929F5C74C593FFE456FEFD295A79FF09AE8035750F975DB2A535983A3181AF44234B783703E8675F979AE8B082223B13CE762035411B208118EE9667AE805A83416C4C0BF928B6342443E2E46C2615E90683B2A912202172212115C2211A01FAA10151046946ACA58AE8BDF4C7CCA99387686DB4C2F4173627DF26122444755FA9D89A6279F42CF43B352068F5E9A3A7405A21243FB238240387F0F350DE5AF5F772FDD884A1307E5967C5F0E84DDC63F1EBA02CD493B918B84DAE0AEF26C667A3EBA2BEDA040B64488288970B88076A08AB4C32C178E483E09668113A97C5BDFE7E1E6715A8C9FF177129F40984022B0BF1202AB7403BB0556226A649ECD04CF715E5A201F9152861D36D39FD15C9A326CC0A7CC3F5554D554F9C8279EA63F34D318CD4EEBCECF8B12449C1D1C78B4F0A35DCDD4B3BA481B3A7DEF41FF8C9DB4238EB98C234C0BEA1AE4EF64241C64840EE2CEA72B47421A40540E047897C5101616F82E360020569008C7197F884007EAF1D8837685F800095216344D1983AE4A868B3C513E5E603B588EB2A2C2B0C0FA89088832C0A92DF9600A98302A8F5D5A44840C7269A1B40C55A7442480941E0C705A8616E9042B604A8D96215585EC29C13A80AA403313304947880E17E551D6BBAFBF31BCFAB9577EE3353DF7DE259BC245C15E7BF91D2ED2E7A45A232ECA1B3717BDB52A6BB9E807577BE0F7920117FDF199D2C3AFFEFCDBBA5C04485BF7AF97660B2FA3071C71CC4D0017A5833A77B808A094755C1447C845ABC617E553D65FFEF9E0F59D7901EC35DD5AFACE62858BCE9CA196DCE1227D2EAA33E2A2FC7173D1FE7BB2968BB6ACB950DA7DE6A20117DDFAFAA6D3D2DEBE66DAA37187ED2C1760B90E919A5B53862854C2CB369BDD46C076113112945A87F28B4C31DC51498635769EDD89E6264436F647D766E894D2E9CCEED28B96783E48C1E041DECF0457B613C9DF0983CBDEDD5E896CDADEE35E75D86E5F907C43EAF04136C44AE065AF59EC47CD7A017E262212EA09337ADCBC513BEA462C10795412C075CE7AB71B47077462796EB0D449B03200E6DBB1C7096074E187E06FD1E9C2A2C4F48898E594B84E569478A1C789451E1338B9076C1FAC422056B1E4382CC7B6F3026625CC74302CE7B2AF4D766BEA0DB5B35B292F6A5CAB5C166E27DDD0473B4B8201112E4AC02291A007112EAB9D886106C6E6F146B89E30CF8964A34BCF0D03BFDCF5E4B14B8517DEAE72C499660214289DCA7247818040B24E81545EA06EE6E92950C9AABBFBFEF48DEFDD984084D45492ADC41F51968F7C106B93D36DF6AA74B44A6D00338FBC5C4FEE0FD69825B155834C3AD185942EF3A42D59E5E06882ABCBDA7CDBB09DAE4E2617A5473505950D08228AB05D4197A72C57E5AE3693B044E59598A903D335F35E40598BCEED3D52FC698BD76B5ABBE5CD7A45F9E74D2F5E7147F9F595BFDE48F90B4653FE859A6D8794656C81ED9BC7E4FDA0ECDC12793974FE64E8FCEB06D27FF3FC3B3BC42F3CDF4C2F420B12522AB700D0E120D3034A1F17D4FE4D70A776DD305F6C01EDB3FCBAFCCBBF3FD04CBB52B02FF717532B919A5D538A66A119D1FE7D1D02DF2D75B6DE001F1143B19E8F58AAE70C141F91DED36D3611276DA39A08D8864CCC89AAC969F3611F32701ACF9BD121F37DB0891657FE4E46C4F2C470B8AD075C86A7B621E632C037C0EE1047BA7108E8037655441CE031C74B986C85C7051601EB5A964E1EDC408A5FD19810812C97B7F014C3C1B4C18609AE76BBDCB58DB23B6967848C780FDA89CA1273D71684BD59D7C87E8F3E654EB63FD1F0A8597BD68C9ED1376BB08F6874DF18A653BE025CA7F8B41EDCC97411DC4608070F233A21F008EAD527236291E5FCC489192E100D951F344ECC575DBD13D7AF5824BB3F09FC1D982F85E55D744B32CD472F7D9CBEAD5FBB8B09EA70EAA9DA1D6DCB67ED77C47562027C5BBA10FD1FF9B62AA35DCC28FD679D7153599DBA61D11888699475F3C7CBF92EEF23DBBDA61707CEAE560C84B42EFF9E3B0642DF40AC303210D3C66D20868F67AF81F8CAB64DCCE1234606E26B6547D75CDE960103314594A169CCCAD0E071E2157593A50C90F6BF3AF3D7771FDEB464A5234E0013A00CE90C933BCA20E775D629839AAED44DAD321452D6572F9FCB7BF87E2FF19AF24C432D8A32BCF1F43FE546C6A132155FB637182943E1B89561CF89EC5586073B3C075F938C94C1FCC56FCDF8D2B1495786C111D70CFD667430836B064FED98A5A1A909A4A171B2A401F2FE68707AFF47DFF9E155479C01329EEF5A8AC91D6990133BEBA441CD57BD458385B21EDAFDC0639F9B15D9ED35B5AE19D8A04843F57B9FC88D8C43652A4A43A3913458C62D0DEFFE247BA5215055FCD5E1D546D2D0B7B3F577A7DF9F746998B4ED244FC358A5C1530BCAE09D2C6580B4BF62F1EF5ABFEB69C11127808CA7BB9661724719E4BCCE3A6550D3554F19AC9475706168B8DBFEF8875ED389C78E071565D8BEF42F7223E350998ACAD064A40CD6712B43FF4FB35719B6DB9953474A8D9461E6CFDC4FD5D80EDFFEF75153643BA9D63D666580170D0DEEC9520648FB3D3F5AB06C5F41C53F1C7102C878BA6B1926779441CEEBAC5306355DF594A188B2CE1B7CF4FC079F0EDEE735A1B75FD8A628C3B9F0077223E350998ACAE0355286A2712BC3B593D9AB0C73375C9EB3E1F26B065F2A7CFF6F85BEFD0FE6B0328CF91DB4A71194C13359CA0069FF7AA5C57D73D7D0771D7102C878BA6B1926779441CEEBAC5306355DF5940151D6DEF57B769F38BCA7D56B6A9B7FA84F5106E7C005B99171A84C4565608C94018D5B198E0F64AF32BC155EFBF70F7F6CA40C159FBD585DB823879561CCEFA06BDD93A90C90F6C74F1CEBB5EE6B79D31127808CA7BB9661724719E4BCCE3A6550D395BAA2FD7EAD98B2EEFFF76F2FBEBF6F6F81F6B9412DEB48F5DE50330DDF44E65AAD779B912A8C52EB6D1EBDD6FB9A855E3C860F9BE572DB31977A3B4629F5963B1BB5D25BFD3F02743E5A8E704ACD72D247CBD72CD4AD7CCD577000B4B32D8BCFF5EDA87EC511875C4601A6C5738D5529F506E0DE8E42EFF923147AC7526361F297B3F237AB6A9937425675D2004EFF43A1B7190AEE0D0BBD014735632CF4961FFF7F55E78D0DEBBCA1BBFF0088B8DA97');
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
	cancelled BOOLEAN DEFAULT 0 NOT NULL, stop_reason TEXT, corrected BOOLEAN DEFAULT 0 NOT NULL, thread BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_turns PRIMARY KEY (session_pk, number)
)
 WITHOUT ROWID

;
INSERT INTO "turns" VALUES(2,1,'unfinished',1796119200.0,1796119200.0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,NULL,NULL,NULL,0,0,0,0,0,0,4,0,1796119202.0,NULL,0,NULL,0,0);
INSERT INTO "turns" VALUES(3,1,'00000000000000000000000000000001',1796119361.0,1796119362.0,1,4,8200,4000,0,200,11200000,0,0,0,1,0,0,0,0,0,0,'record','acme:large',2050,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",8200,4000,0,9200000],["output","","acme:large",200,0,0,2000000]]}',0,NULL,0,0);
INSERT INTO "turns" VALUES(3,2,'00000000000000000000000000000002',1796119421.0,1796119422.0,1,4,8400,4000,0,200,11600000,0,0,0,1,0,0,0,0,0,0,'record','acme:large',2100,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",200,0,0,400000],["output","","acme:large",200,0,0,2000000]]}',0,NULL,0,0);
INSERT INTO "turns" VALUES(3,3,'00000000000000000000000000000003',1796119481.0,1796119482.0,1,4,8600,4000,0,200,12000000,0,0,0,1,0,0,0,0,0,0,'record','acme:large',2150,0,0,1,0,0,0,50,0,NULL,'{"sightings":[["event","local:fetch_report",1796119482.0,"ok","session",3400,null,null,[]]],"calls":[["local:fetch_report",1796119482.0,"ok","session",3400,null,null,true,[]]],"found":[["oversized_result","local:fetch_report"]],"shares":[["instructions","","acme:large",4800,4000,0,2400000],["messages","","acme:large",400,0,0,800000],["first","local:fetch_report","acme:large",3400,0,0,6800000],["cap","local:fetch_report","acme:large",2400,0,0,4800000],["output","","acme:large",200,0,0,2000000]]}',0,NULL,0,0);
INSERT INTO "turns" VALUES(3,4,'00000000000000000000000000000004',1796119541.0,1796119542.0,1,4,22400,4000,0,200,39600000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5600,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",600,0,0,1200000],["replay","local:fetch_report","acme:large",13600,0,0,27200000],["cap","local:fetch_report","acme:large",9600,0,0,19200000],["output","","acme:large",200,0,0,2000000]]}',0,NULL,0,0);
INSERT INTO "turns" VALUES(3,5,'00000000000000000000000000000005',1796119601.0,1796119602.0,1,4,22600,4000,0,200,40000000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5650,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",800,0,0,1600000],["replay","local:fetch_report","acme:large",13600,0,0,27200000],["cap","local:fetch_report","acme:large",9600,0,0,19200000],["output","","acme:large",200,0,0,2000000]]}',0,NULL,0,0);
INSERT INTO "turns" VALUES(3,6,'00000000000000000000000000000006',1796119661.0,1796119662.0,1,4,22800,4000,0,200,40400000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5700,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",1000,0,0,2000000],["replay","local:fetch_report","acme:large",13600,0,0,27200000],["cap","local:fetch_report","acme:large",9600,0,0,19200000],["output","","acme:large",200,0,0,2000000]]}',0,NULL,0,0);
INSERT INTO "turns" VALUES(3,7,'00000000000000000000000000000007',1796119721.0,1796119722.0,1,4,23000,4000,0,200,40800000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5750,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",1200,0,0,2400000],["replay","local:fetch_report","acme:large",13600,0,0,27200000],["cap","local:fetch_report","acme:large",9600,0,0,19200000],["output","","acme:large",200,0,0,2000000]]}',0,NULL,0,0);
INSERT INTO "turns" VALUES(3,8,'00000000000000000000000000000008',1796119781.0,1796119782.0,1,4,23200,4000,0,200,41200000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5800,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",1400,0,0,2800000],["replay","local:fetch_report","acme:large",13600,0,0,27200000],["cap","local:fetch_report","acme:large",9600,0,0,19200000],["output","","acme:large",200,0,0,2000000]]}',0,NULL,0,0);
INSERT INTO "turns" VALUES(3,9,'00000000000000000000000000000009',1796119841.0,1796119842.0,1,4,23400,4000,0,200,41600000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5850,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",1600,0,0,3200000],["replay","local:fetch_report","acme:large",13600,0,0,27200000],["cap","local:fetch_report","acme:large",9600,0,0,19200000],["output","","acme:large",200,0,0,2000000]]}',0,NULL,0,0);
INSERT INTO "turns" VALUES(3,10,'0000000000000000000000000000000a',1796119901.0,1796119902.0,1,4,23600,4000,0,200,42000000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5900,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",1800,0,0,3600000],["replay","local:fetch_report","acme:large",13600,0,0,27200000],["cap","local:fetch_report","acme:large",9600,0,0,19200000],["output","","acme:large",200,0,0,2000000]]}',0,NULL,0,0);
INSERT INTO "turns" VALUES(4,1,'0000000000000000000000000000000b',1796119901.0,1796119902.0,1,1,1000,0,0,0,0,0,0,0,0,1000,0,0,0,0,0,'record','acme:new',1000,0,0,1,0,0,0,0,0,NULL,'{"shares":[["instructions","","acme:new",1000,0,0,null]]}',0,NULL,0,0);
INSERT INTO "turns" VALUES(5,1,'r1',1796119902.0,1796119902.0,1,1,9,0,0,1,28000,0,0,0,1,0,0,0,0,0,0,'push','acme:large',9,0,0,1,0,0,0,0,0,NULL,'{"shares":[["instructions","","acme:large",9,0,0,18000],["output","","acme:large",1,0,0,10000]]}',0,NULL,0,0);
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
CREATE INDEX ix_sessions_thinned ON sessions (last_time) WHERE retired_turns > 0;
CREATE INDEX ix_spend_by_stamp_width_start ON spend_by_stamp (width, start);
CREATE INDEX ix_spend_by_release_width_start ON spend_by_release (width, start);
CREATE INDEX ix_gaps_width_start ON gaps (width, start);
CREATE INDEX ix_tool_sessions_width_start ON tool_sessions (width, start);
CREATE INDEX ix_tool_sessions_first_used ON tool_sessions (server, tool, first_used);
CREATE INDEX ix_parts_by_agent_width_start ON parts_by_agent (width, start);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('span_outbox',2);
COMMIT;
