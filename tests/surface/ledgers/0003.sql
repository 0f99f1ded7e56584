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
INSERT INTO "findings" VALUES(2,'east',3,4,1796119542.0,'replay_growth','local:fetch_report',3126,1000,24183200,'{"prompt_tokens":5600,"first_turn":3,"tool_1":"local:fetch_report","tokens_1":3400}',1);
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
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["east","support","instructions"]',0,1796119200.0,23950000);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["east","support","messages"]',0,1796119200.0,16234200);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["east","support","other"]',0,1796119200.0,83287400);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["east","support","output"]',0,1796119200.0,20000000);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["east","support","replies"]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["east","support","results"]',0,1796119200.0,176928400);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["push","unknown","instructions"]',0,1796119902.0,18000);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["push","unknown","messages"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["push","unknown","other"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["push","unknown","output"]',0,1796119902.0,10000);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["push","unknown","replies"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.cost','["push","unknown","results"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["east","support","instructions"]',0,1796119200.0,37950);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["east","support","messages"]',0,1796119200.0,9000);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["east","support","other"]',0,1796119200.0,41650);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["east","support","output"]',0,1796119200.0,2000);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["east","support","replies"]',0,1796119200.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["east","support","results"]',0,1796119200.0,98600);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["push","unknown","instructions"]',0,1796119902.0,9);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["push","unknown","messages"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["push","unknown","other"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["push","unknown","output"]',0,1796119902.0,1);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["push","unknown","replies"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.part.tokens','["push","unknown","results"]',0,1796119902.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.replay_cost','["east","local:fetch_report"]',0,1796119902.0,170128400);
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
INSERT INTO "parts_by_agent" VALUES('support',900,1796119200,5778768023831853481,'east',37950,23950000,9000,16234200,0,0,98600,176928400,2000,20000000,0,0,0,0);
INSERT INTO "parts_by_agent" VALUES('support',86400,1787443200,5778768023831853481,'east',500,1000000,0,0,0,0,0,0,0,0,0,0,0,0);
INSERT INTO "parts_by_agent" VALUES('support',86400,1796083200,5778768023831853481,'east',37950,23950000,9000,16234200,0,0,98600,176928400,2000,20000000,0,0,0,0);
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
INSERT INTO "servers" VALUES('east',1796119200.0,12,42,187700,40000,0,2000,321400000,0,0,0,11,1000,0,0,0,95200,170128400,3,0,0,NULL,NULL,NULL,NULL,0,0,0,0,NULL,NULL,0.0,NULL,'{"name":"parlant","merges":{"record":"final","metadata":"running_total","logs":"additive","follow_up":"extra","push":"unique"},"turn_is_request":false,"has_history":true,"has_trace_ids":true,"has_lifespans":true,"has_payload_cap":true,"sdk_services":["built-in","local"]}',0);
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
INSERT INTO "sessions" VALUES(1,'east','old','support','support','','[]',1787479199.0,1787479200.0,1,1,500,0,0,0,1000000,0,0,0,1,0,0,0,0,0,0,'{}','{"state":[false,1,0,0],"prompts":[["acme:large",500,600,0,0,[],[],[]]],"threads":[[1,"","acme:large","acme:large",500,0,0,1787479200,null,null,"",0,0,false,false,false,0,0,[],{},0,0,1,{}]],"parts":[500,1000000,0,0,0,0,0,0,0,0,0,0,0,0]}',1,1,0,0,NULL,'',2,NULL);
INSERT INTO "sessions" VALUES(2,'main','open','Support','support','','[]',1796119200.0,1796119200.0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,'{}',NULL,1,0,2,0,'c314701021ea991e@1796119200.000','',2,-7867333961478173713);
INSERT INTO "sessions" VALUES(3,'east','runaway','support','support','','[]',1796119361.0,1796119902.0,10,40,186200,40000,0,2000,320400000,0,0,0,10,0,0,0,0,95200,170128400,'{"oversized_result":1,"replay_growth":1}','{"state":[false,10,0,0],"holdings":[["local:fetch_report",3,3400,3400,1,28,95200,170128400,true,2400,3400,6800000]],"additions":[[3,"local:fetch_report",3400]],"prompts":[["acme:large",450,6062,3400,0,[],[],[]]],"threads":[[1,"","acme:large","acme:large",5900,200,0,1796119902,null,null,"",1000,1000,true,false,false,0,0,[],{},0,0,10,{}]],"results":[[3,"local:fetch_report",3400,1,3400,98600,176928400]],"parts":[36950,23950000,9000,16234200,0,0,98600,176928400,2000,20000000,0,0,0,0],"message_tokens":500}',10,0,0,0,NULL,'',1,NULL);
INSERT INTO "sessions" VALUES(4,'east','new','support','support','','[]',1796119901.0,1796119902.0,1,1,1000,0,0,0,0,0,0,0,0,1000,0,0,0,0,0,'{}','{"state":[false,1,0,0],"prompts":[["acme:new",1000,1100,0,0,[],[],[]]],"threads":[[1,"","acme:new","acme:new",1000,0,0,1796119902,null,null,"",0,0,false,false,false,0,0,[],{},0,0,1,{}]],"parts":[1000,0,0,0,0,0,0,0,0,0,0,0,0,0]}',1,0,0,0,NULL,'',1,NULL);
INSERT INTO "sessions" VALUES(5,'push','run','unknown','','','[]',1796119902.0,1796119902.0,1,1,9,0,0,1,28000,0,0,0,1,0,0,0,0,0,0,'{}','{"state":[true,1796119902.0,0,0],"prompts":[["acme:large",9,109,0,0,[9,0,0],[0,0,0],[false,false,false]]],"threads":[[1,"unknown","acme:large",":acme:large",9,1,0,1796119902,null,null,"",9,0,false,false,false,0,9,[],{},0,0,1,{}]],"parts":[9,18000,0,0,0,0,0,0,1,10000,0,0,0,0]}',1,0,0,0,NULL,'',1,NULL);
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
INSERT INTO "silences" VALUES('a642184b',NULL,'agent:other','',1796119902.0,1796123502.0);
CREATE TABLE span_outbox (
	pk INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	queued DOUBLE NOT NULL, 
	oldest DOUBLE NOT NULL, 
	newest DOUBLE NOT NULL, 
	spans INTEGER NOT NULL, 
	size INTEGER NOT NULL, 
	payload BLOB NOT NULL
);
INSERT INTO "span_outbox" VALUES(1,1796119902.0,1796119362.0,1796119902.0,23,16982,X'7801ED5C0F6CD4D61DBE4B42EEF2C29FC4047A5C80BC1C014608D7BBFC811CD59441DB51994E8BA04C6AA4129CBB97C470671FB62F2114B6A10E96ADB46565A281421BBA52A649034A3508299DB28D966C426DB7A1B653808DD202DAC6D4AEB04E6C9DF6B3EF7CFFEC3861C925978528124FF1CFEFD9CFDFEFFBBEF7EC1FD4B52C94674AFC3153D64F7FB975EB82A5A79FF598E8E7AFA219376CCB4C058B1DB9D0A0E7A0E94D84AB6758A797E75A88203212CB734ED647E5208B10E29856A68D9E8DF223410CFC2B39392640E4E3622818E40589B6A33C292470012211C1291201FAA1B251166144A9B480E55AF80DA45E391347CE7099E9F9685AA44F3E4884F0A84ABF93D1C4F853E899684AC2E0E14B53872E44546C686F481008E76DA326A0CC35AB1FA097A0FCD841B925DF97036197F18F9B2E44D3924EE4428106B8AB0C9B999E85EE493A28908D21224A221CCEA21DA830E930CB054352BD04B3C08954A6ADFD2B70F33829C6CB789B49BD40185F2CB0B308028B75035B0556226A6486CD04CF716652201F921286ED35D35FD25C9A32ACAF5E997F2AA7B8BAE889CFDCD57FACA1319A9AD49D9717258838DBDDF554F6273B6AA8177591D673FA8103DE49DB6947147329479816D4A5C8DBCC48D8CF084DC4954917F5873480A81C08F02E88202C28F02DAC0F40AC20118E33DE00810ED4E39107ED0CF03EE2A72C688232065D1C0F1779A2EA79816D6239CA8AB28302EB252220CA00A7B6F8830960C26846E4D242226490530BA585A824212206A4E46080D34234572758015362B40CA962644F08D60154219A1C8349324274B82883B2DE77E35CEFF2975EFFADC7F4D287976C0A17F9B7DA67DCE5227D4E2A37E2A28C2173D1BBCBD2968B5EB8D606BF970CB8E84FFBF30FBDF18BEFEA7211206DF5BF7F3A553889563AA2981B012E4A06F5F8E1228052DA7151142117AD1A5F9449597FFD970337B667F8B0C7747BC1FBF3142E3A73869A7F978BF4B9A8C2888B3287CC451DF7A72D176D5C7121BFF5CC45032EBAFDCDF5A7A5DDED35B45BE30E1B59CEC7724D2235BDB40051288F976D36BB9980ED2262C82FD5F564E69822B8A3E20C6BE43C7B199A1E13D9C81F9D1BA0534AA733BB532F5AE2793F0583FB792FE35FDA48246F330C2E7B777B11B2697B8F7AD55EBB7D76FC0DA9C3FBD9002B8197BD6EB11F31EB0578999048A867CDE819F33AEDA8EBB040E451890F579455BA5C383C601996E7064BCD042B0360BE11BBCB008C4EFC08FC2D3C5D5894983611B39C12D7CC8A122FB4956191C7044E6E03DB07AB1088552C390ECAB18DBC805909334D0CCB39EDABE2DD9A7A438DEC26CA8396AC522E0B379256E8A391257E9F081725609148D0830897D548C4200363F3781D5C4F90E744B2CEA9E786815FEE79EEE8A5EC0BEF153BA24C33020A944C65E347818040D24E81545EA06E65E82950DEB2FBDAFFFCAD276F8E20424A8BC826E20D29CB47DE8FB5C9E9327B543A5AA6368099FB5FAEC7F7076BCCBCC8AA41269DF0424A97799296AC727038C1D5656DA6ADD74E97C4938BD2A39A82CA06041145D8AEA067242C57E5AE3690A04465E499A9E7276AE63D8BB2E69CDF7D38F78B5A8FC7B46AE33B958AF2CF9C985B7557F9F595BFD248F9B30652FE399A6D8784656C96EDDB47E5FDA0F4DC123919E83B11E87BCB40FA6FF5BDBF4DFCEACB35F45C343B26A5720B001DF4336DA0F45141ED5C0F776AD70DAB8F2CA09F7C442C78FC571D35B43301FB727F11B512A9A9A5F9680A9A14EEBFBE49E05BA5E6BA9BE0232228D6F3110BF49C81E223927B1A661371C236A089806DC8D89CA89A9C341FF61E03A7F1B2191D343F089B6851E56F66442C4F0C871BDAC065B8CB17475C06F806D81DE2482B0E007DC0AE8A887D3CE67809934DF0B8C022605DCBD2CC831B48F02B1A13229045F2169E62389806D830C1252EA7ABBC5276278D8C9012EF4197A182D8DC35F8616FD6D9BFDFA34F99E3ED4F383C6CD65E34A3FDFA660DF6118DEE1BC374CA57802B149FD6869B9916821B08E1E0618427041E41A5FA64442CB29C97946186F38543E5078D63F355E12EC395EEB9B2FB93C0DF81F95258DE49D7C6D37CF8D287E8DB3AB5BB98A00EA7F6966F6B5834A5C311D58911F06DC942F47FE4DB8A8D7631C3F49F76C64D6575EAA64563202650D60D9F2EE25B3C4F6CF1987ED27576B96220A4D599F7DF3510FA06A2CAC8404C18B281E83D96BE06E21B9BD733870E1B1988C70B8EACB8BC79F80CC4DCFDE79C6FBF0D06628C2843F5A095A1AA0A94A17AB49401D2FE3767FEF6C163EBE72F754409600494219961C68F32C8799D76CAA0A62B754BAB0CD994F58DCBE7331E7BC8433CA60C534FADA20CE7F6FD4B6EA41C2A63F165FB622365C81EB232EC3A9EBECAF07093FBC09B92913298BFF69D495F3F3A7CCA304B7CE1D57BFF70C7CAD0DDEF9AA1D38C0EA470CDE02E1FB4342CF194E1AA515B3440DE1FF14FECFCE47B3FBAE6883240CAF35D4B31E3471AE4C44E3B6950F3556FD160A1AC0777AE7CFACB53423B3DA6BA155D6B156928F9F033B99172A88C45695862240D96214BC307AFA5AF34F88A731FED5D6E240DEDDBEB7E7FFACAF049C3343A58F9832B772C0DA3B69DE45E3C586970BB40192A466BD100697FD5E2DDB166C73EC111258094A7BB9661C68F32C8799D76CAA0A6AB9E3258296BF79C406FABFD998F3DA6E34F1FF32BCAB065C15FE546CAA1321695A1DA4819AC435686CE9FA5AF326CB133A70EE71B29C3E49FBBF696DA0E0DDBFBA849C5CB4FFEFDC6D8518672D7A095A10294A172B49401D27ED72BB317EEC92AFCA7234A00294F772DC38C1F6590F33AED94414D573D65C8A1AC33BB9FEAFBE88BEE073D26F4DE8F372BCA703EF891DC483954C6A232788C942167C8CA70FD44FA2AC3F4B597A7ADBDFCA6C1970A3FFC47767DC7C3C3A70CAFD5D4727D9F8F216518F43B6837BC68183D6580B47FABC8E2BAB5A3E7FB8E2801A43CDDB50C337E9441CEEBB45306355DF5940151D6AD6B76ED3C7E68579DC7D430EB60BBA20C655D17E446CAA13216958131520634646538D695BECAF06E70D5E71FBF6AA40C85F75E2CC9DE367CCA90F3CABE47579AF78E9957D0E5837E07EDAE0665A81AAD3503A4FDB1E347B75AF7D4BEE3881240CAD35DCB30E34719E4BC4E3B6550D395BAAAFD7E2D97B276FCE77717AFECD99DA57D6E50CBDA5FBD37D44CC33791E3ADD6BBC1481506A8F5360F5CEB7DDD42CF1BC487CD72B9EDA04BBD1D03947ACB9D0D58E9ADFE1F013A1F2D8738A56639EEA3E5EB16EA76A6E62B3800DAD9DA79E7DBB795BCEE88422EA500D3E2B9D4AA947A037087A3D07B563F85DE91D49813FFE5ACFCCDAA5AE68D90559D3480D3FF50E86D86827BC3426FC051E9200BBDE5C77F4775DED8B0CE1BBAFB2F75C7DD2E');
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
	findings BIGINT DEFAULT '0' NOT NULL, first_send_tokens BIGINT DEFAULT '0' NOT NULL, first_send_cost BIGINT DEFAULT '0' NOT NULL, cap_saves_tokens BIGINT DEFAULT '0' NOT NULL, cap_saves_cost BIGINT DEFAULT '0' NOT NULL, trim_saves_tokens BIGINT DEFAULT '0' NOT NULL, trim_saves_cost BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_tool_days PRIMARY KEY (server, tool, width, start)
)
 WITHOUT ROWID

;
INSERT INTO "tool_days" VALUES('east','local:fetch_report',86400,1796083200,1,1,3400,3400,95200,170128400,0,3400,0,2,3400,6800000,69600,124891800,0,0);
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
INSERT INTO "tool_sessions" VALUES('east','local:fetch_report',3,86400,1796083200,-1970711489451281740,'',1,1,3400,3400,95200,170128400,0,3400,0,0,3400,6800000,69600,124891800,0,0,1796119482000,1796119902000);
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
INSERT INTO "tools" VALUES('east','local:fetch_report',1,1,3400,3400,95200,170128400,0,3400,0,2,3400,6800000,69600,124891800,0,0);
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
INSERT INTO "turns" VALUES(3,1,'00000000000000000000000000000001',1796119361.0,1796119362.0,1,4,8200,4000,0,200,11200000,0,0,0,1,0,0,0,0,0,0,'record','acme:large',2050,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",8200,4000,0,9200000],["output","","acme:large",200,0,0,2000000]]}',0,NULL,0);
INSERT INTO "turns" VALUES(3,2,'00000000000000000000000000000002',1796119421.0,1796119422.0,1,4,8400,4000,0,200,11600000,0,0,0,1,0,0,0,0,0,0,'record','acme:large',2100,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",200,0,0,400000],["output","","acme:large",200,0,0,2000000]]}',0,NULL,0);
INSERT INTO "turns" VALUES(3,3,'00000000000000000000000000000003',1796119481.0,1796119482.0,1,4,8600,4000,0,200,12000000,0,0,0,1,0,0,0,0,0,0,'record','acme:large',2150,0,0,1,0,0,0,50,0,NULL,'{"sightings":[["event","local:fetch_report",1796119482.0,"ok","session",3400,null,null,[]]],"calls":[["local:fetch_report",1796119482.0,"ok","session",3400,null,null,true,[]]],"found":[["oversized_result","local:fetch_report"]],"shares":[["instructions","","acme:large",4800,4000,0,2400000],["messages","","acme:large",400,0,0,800000],["first","local:fetch_report","acme:large",3400,0,0,6800000],["cap","local:fetch_report","acme:large",2400,0,0,4800000],["output","","acme:large",200,0,0,2000000]]}',0,NULL,0);
INSERT INTO "turns" VALUES(3,4,'00000000000000000000000000000004',1796119541.0,1796119542.0,1,4,22400,4000,0,200,39600000,0,0,0,1,0,0,0,0,13600,24183200,'record','acme:large',5600,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",2250,2250,0,450000],["messages","","acme:large",600,73,0,1068600],["replay","local:fetch_report","acme:large",13600,1676,0,24183200],["cap","local:fetch_report","acme:large",9600,1183,0,17070600],["output","","acme:large",200,0,0,2000000]]}',0,NULL,0);
INSERT INTO "turns" VALUES(3,5,'00000000000000000000000000000005',1796119601.0,1796119602.0,1,4,22600,4000,0,200,40000000,0,0,0,1,0,0,0,0,13600,24226400,'record','acme:large',5650,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",2250,2250,0,450000],["messages","","acme:large",800,97,0,1425400],["replay","local:fetch_report","acme:large",13600,1652,0,24226400],["cap","local:fetch_report","acme:large",9600,1166,0,17101200],["output","","acme:large",200,0,0,2000000]]}',0,NULL,0);
INSERT INTO "turns" VALUES(3,6,'00000000000000000000000000000006',1796119661.0,1796119662.0,1,4,22800,4000,0,200,40400000,0,0,0,1,0,0,0,0,13600,24266000,'record','acme:large',5700,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",2250,2250,0,450000],["messages","","acme:large",1000,119,0,1785800],["replay","local:fetch_report","acme:large",13600,1630,0,24266000],["cap","local:fetch_report","acme:large",9600,1150,0,17130000],["output","","acme:large",200,0,0,2000000]]}',0,NULL,0);
INSERT INTO "turns" VALUES(3,7,'00000000000000000000000000000007',1796119721.0,1796119722.0,1,4,23000,4000,0,200,40800000,0,0,0,1,0,0,0,0,13600,24305600,'record','acme:large',5750,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",2250,2250,0,450000],["messages","","acme:large",1200,141,0,2146200],["replay","local:fetch_report","acme:large",13600,1608,0,24305600],["cap","local:fetch_report","acme:large",9600,1135,0,17157000],["output","","acme:large",200,0,0,2000000]]}',0,NULL,0);
INSERT INTO "turns" VALUES(3,8,'00000000000000000000000000000008',1796119781.0,1796119782.0,1,4,23200,4000,0,200,41200000,0,0,0,1,0,0,0,0,13600,24345200,'record','acme:large',5800,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",2250,2250,0,450000],["messages","","acme:large",1400,163,0,2506600],["replay","local:fetch_report","acme:large",13600,1586,0,24345200],["cap","local:fetch_report","acme:large",9600,1120,0,17184000],["output","","acme:large",200,0,0,2000000]]}',0,NULL,0);
INSERT INTO "turns" VALUES(3,9,'00000000000000000000000000000009',1796119841.0,1796119842.0,1,4,23400,4000,0,200,41600000,0,0,0,1,0,0,0,0,13600,24383000,'record','acme:large',5850,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",2250,2250,0,450000],["messages","","acme:large",1600,184,0,2868800],["replay","local:fetch_report","acme:large",13600,1565,0,24383000],["cap","local:fetch_report","acme:large",9600,1105,0,17211000],["output","","acme:large",200,0,0,2000000]]}',0,NULL,0);
INSERT INTO "turns" VALUES(3,10,'0000000000000000000000000000000a',1796119901.0,1796119902.0,1,4,23600,4000,0,200,42000000,0,0,0,1,0,0,0,0,13600,24419000,'record','acme:large',5900,0,0,1,0,0,0,50,0,NULL,'{"shares":[["instructions","","acme:large",2250,2250,0,450000],["messages","","acme:large",1800,204,0,3232800],["replay","local:fetch_report","acme:large",13600,1545,0,24419000],["cap","local:fetch_report","acme:large",9600,1090,0,17238000],["output","","acme:large",200,0,0,2000000]]}',0,NULL,0);
INSERT INTO "turns" VALUES(4,1,'0000000000000000000000000000000b',1796119901.0,1796119902.0,1,1,1000,0,0,0,0,0,0,0,0,1000,0,0,0,0,0,'record','acme:new',1000,0,0,1,0,0,0,0,0,NULL,'{"shares":[["instructions","","acme:new",1000,0,0,null]]}',0,NULL,0);
INSERT INTO "turns" VALUES(5,1,'r1',1796119902.0,1796119902.0,1,1,9,0,0,1,28000,0,0,0,1,0,0,0,0,0,0,'push','acme:large',9,0,0,1,0,0,0,0,0,NULL,'{"shares":[["instructions","","acme:large",9,0,0,18000],["output","","acme:large",1,0,0,10000]]}',0,NULL,0);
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
CREATE INDEX ix_tool_sessions_width_start ON tool_sessions (width, start);
CREATE INDEX ix_tool_sessions_first_used ON tool_sessions (server, tool, first_used);
CREATE INDEX ix_parts_by_agent_width_start ON parts_by_agent (width, start);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('span_outbox',2);
COMMIT;
