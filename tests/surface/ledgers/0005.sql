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
	until DOUBLE, moved_from JSON DEFAULT '[]' NOT NULL, 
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
CREATE TABLE checkpoints (
	session_pk BIGINT NOT NULL, 
	slot INTEGER NOT NULL, 
	place BIGINT NOT NULL, 
	state TEXT NOT NULL, 
	CONSTRAINT pk_checkpoints PRIMARY KEY (session_pk, slot)
);
INSERT INTO "checkpoints" VALUES(2,0,1,'[false,false,1,{},{},{},{},[],[],[0,0,0,0,0,0,0,0,0,0,0,0,0,0],4,[]]');
INSERT INTO "checkpoints" VALUES(3,0,10,'[false,false,10,{"local:fetch_report":[3,3400,3400,1,28,95200,190400000,true,2400,3400,6800000]},{"acme:large":[450,6062,3400,0,[],[],[],2000,null]},{},{},[[1,"","acme:large","acme:large",5900,200,0,1796119902.0,null,null,"",1000,1000,true,false,false,0,0,[],{},0,0,10,{},[]]],[[3,"local:fetch_report",3400,1,3400,98600,197200000]],[78600,85200000,9000,18000000,0,0,98600,197200000,2000,20000000,0,0,0,0],500,[]]');
INSERT INTO "checkpoints" VALUES(4,0,1,'[false,false,1,{},{"acme:new":[1000,1100,0,0,[],[],[],1000,null]},{},{},[[1,"","acme:new","acme:new",1000,0,0,1796119902.0,null,null,"",0,0,false,false,false,0,0,[],{},0,0,1,{},[]]],[],[1000,0,0,0,0,0,0,0,0,0,0,0,0,0],0,[]]');
INSERT INTO "checkpoints" VALUES(5,0,3766736444719104000,'[true,false,1,{},{"acme:large":[9,109,0,0,[9,0,0],[0,0,0],[false,false,false],0,null]},{},{},[[1,"unknown","acme:large",":acme:large",9,1,0,1796119902.0,null,null,"",9,0,false,false,false,0,9,[],{},0,0,1,{},[]]],[],[9,18000,0,0,0,0,0,0,1,10000,0,0,0,0],0,[]]');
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
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["main","cache_break",""]',0,1796119202.0,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["main","context_limit",""]',0,1796119202.0,0);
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
INSERT INTO "servers" VALUES('east',1787479200.0,12,42,187700,40000,0,2000,321400000,0,0,0,11,1000,0,0,0,95200,190400000,3,0,0,NULL,NULL,NULL,NULL,0,0,0,0,NULL,NULL,0.0,NULL,'{"name":"parlant","turn_is_request":false,"has_history":true,"has_trace_ids":true,"has_lifespans":true,"has_payload_cap":true,"sdk_services":["built-in","local"],"is_traced":false}',0);
INSERT INTO "servers" VALUES('main',1796119200.0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,'parlant3','logs',1796119202.0,NULL,0,0,1,0,NULL,1796119200.0,0.0,'{"watermark":null,"cursor":null,"history_read":true,"rechecked":null,"version":"3.3.2","retry":{}}','{"name":"parlant","turn_is_request":false,"has_history":true,"has_trace_ids":true,"has_lifespans":true,"has_payload_cap":true,"sdk_services":["built-in","local"],"is_traced":false}',0);
INSERT INTO "servers" VALUES('push',1796119902.0,1,1,9,0,0,1,28000,0,0,0,1,0,0,0,0,0,0,1,0,0,NULL,NULL,NULL,NULL,0,0,0,0,NULL,NULL,0.0,NULL,'{"name":"push","turn_is_request":true,"has_history":false,"has_trace_ids":false,"has_lifespans":false,"has_payload_cap":false,"sdk_services":[],"is_traced":false}',0);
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
	last_turn_number BIGINT DEFAULT '0' NOT NULL, 
	retired_turns BIGINT DEFAULT '0' NOT NULL, 
	next_offset BIGINT DEFAULT '0' NOT NULL, 
	spare_message_tokens BIGINT DEFAULT '0' NOT NULL, 
	version TEXT, release TEXT DEFAULT '' NOT NULL, last_event BIGINT, last_place BIGINT DEFAULT '0' NOT NULL, floor BIGINT DEFAULT '0' NOT NULL, changed_place BIGINT, changed_at DOUBLE, moved_to BIGINT, 
	CONSTRAINT pk_sessions PRIMARY KEY (pk)
);
INSERT INTO "sessions" VALUES(1,'east','old','support','support','','[]',1787479199.0,1787479200.0,1,1,500,0,0,0,1000000,0,0,0,1,0,0,0,0,0,0,'{}',1,1,0,0,NULL,'',NULL,1,1,NULL,NULL,NULL);
INSERT INTO "sessions" VALUES(2,'main','open','Support','support','','[]',1796119200.0,1796119200.0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,'{}',1,0,2,0,'c314701021ea991e@1796119200.000','',-7867333961478173713,1,0,NULL,NULL,NULL);
INSERT INTO "sessions" VALUES(3,'east','runaway','support','support','','[]',1796119361.0,1796119902.0,10,40,186200,40000,0,2000,320400000,0,0,0,10,0,0,0,0,95200,190400000,'{"oversized_result":1,"replay_growth":1}',10,0,0,0,NULL,'',NULL,10,0,NULL,NULL,NULL);
INSERT INTO "sessions" VALUES(4,'east','new','support','support','','[]',1796119901.0,1796119902.0,1,1,1000,0,0,0,0,0,0,0,0,1000,0,0,0,0,0,'{}',1,0,0,0,NULL,'',NULL,1,0,NULL,NULL,NULL);
INSERT INTO "sessions" VALUES(5,'push','run','unknown','','','[]',1796119902.0,1796119902.0,1,1,9,0,0,1,28000,0,0,0,1,0,0,0,0,0,0,'{}',1,0,0,0,NULL,'',NULL,3766736444719104000,0,NULL,NULL,NULL);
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
INSERT INTO "silences" VALUES('bcfcc696',NULL,'agent:other','',1796119902.0,1796123502.0);
CREATE TABLE span_outbox (
	pk INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	queued DOUBLE NOT NULL, 
	oldest DOUBLE NOT NULL, 
	newest DOUBLE NOT NULL, 
	spans INTEGER NOT NULL, 
	size INTEGER NOT NULL, 
	payload BLOB NOT NULL
);
INSERT INTO "span_outbox" VALUES(1,1787479200.0,1787479200.0,1787479200.0,2,1203,X'7801BD533D68144114BEE4F2FB9418C744D7DB68F60E7F42842595121B23A45A1004B19465B2FB7219EE76669D993DB1D2DED2D6C62A486CECAD45102CACEDC44A1BC552D099758FDDDB3B2DDD6AE0FBF6CD9BEF87BC9D81E5EFC7DE6C1F5E775B8F9E5F7D75F4F4DA33B2F0FAD3CB9DDDECDE97CD15C607A28721ED22D79ECAD25448BD35B5DD18BCEB7DDC7FEFDC6CECEC1FDA43B00EA70D27A4CC8F041FA0545433C17D169359688A7E1C9C879305211FE6739A205984F96268D082659D499EA046E92B946606998319A44A07E7E04C89D9932FF17E864A2B32ED4C051D706B30E369A6436D56E78A349D1FCDE01278354E44A3030C25D278489C761AC165684FE43D904C6395D881B51A5164BA72AB1DB631B6587E691C4AAB0E596C378ACF5CBB5AA82352CC51FE47A125385EF52058831323321A812B22BA40CAA5A24C4AE4D143EBC0DD3BBBD68112B427EB8EF959A26612E3C085D51ACEB364CFD86035F6E0540D8C84D2E6093F5F7CFB706BEFF60DF2796294BE6E3CF975143EEE75CA50417440B5D7A7B28B5BCDFF1DA5F5BF096DB266F7322AAD1402A7520C586CD29847D5E0344AD0047D881719F41311639FCCC36CFE24A3D4D04A892A155C619DD1AE0A6D650C85645DC6C902CCA59245A88C17FF30D2A982234DF0E06CB17CA64CCDFCF11E6CC2851146D98251B28DEF15B838819B37619CEC416B843CDE061796CA08D5D263AB52FC6E11DF749B2554A3EDA6A6FD4ACE7E03CB6D9AD1');
INSERT INTO "span_outbox" VALUES(2,1796119902.0,1796119362.0,1796119902.0,23,19875,X'7801ED9C7D7014671DC77397905C1EDE9225D0E302E4C91240E038EF9290173A0E425B71B67544106764A61C9BBB4DB270B77BECEE110244652A982A050407292D1AB0887646401C2950EAA0434B743AB62AD376E445E90B30B638EDB4A853ADE3EFD9BBBDBD97DDBBB4E12E1B43267FEC647FF7EC73CFFE9EEFE7FBFCB2FB50374A504551EA8F8D72BCF79B9E9ED90BCEEE9E53C50BEBC5B59C9FEDE00405CBD148449414AFADB58879E23A9A7CCBB9A8A8AA891E0D07CC74340962FC2CEF0988C27A4E92598517050F1FA4CA51991415D82EB69B99862AE3416A831E810D73E47CBC61C6852A94A824843985933C3227413B54292AE1585961A6A27BF473E4C82371EBA29CACC894DD59C2D0A83AED342F44A28A5F81EE0B3255ECECFD2C330BE1B498001BE8E4FC12C706F5C0BE1A08AC350CEC927885D322EDCE22F8D653D202C5A89272D97E1BF3A98CAEA9970DFA25324654796D4BCD23EFFB5AFEB210AE3B313E3E628453CF0AB1311A87C624DF09660A1A9F3290B161D686B11A517AAF025149E2844037350A15AF587E3FD38C2AF593E488DC231A616FF61F1F538D26A67D508886DBE00ED99D3606A309692703A2ACC077BB70E6D463A5EF6E5B48BD6D9869E7CEDE7F2030762B43EB3987029DAC8243ACD4C1798B8722D36ACCEE02A422E91BA471557CF42392B89E0F42B2AA990CE7D94098636A12E7E329EA098B412E4495A151EAD782D1D2EEB3C4C9115190B9F488DAE4C12643E91725BE831728072A8D487C8093E17E64B9CBCEE493291305A3C9F1CE476598859ECC693217D5A544E893243D18A6CA5C34C320589D28A9D164BAD422574AB0C164A946E3F4444ACB213293E29F27673C30F9F930AB7064F22A6C2839DB0C74CD4E39EEBDF562FFE243CFFEC15CD70EBD7ED5A9EA5AA8C7357958E8DACB8B2CAB6B3FB8D10DBF572DAD6BF5D974CD6EAE6B7F7DB2F2F073BFFE96A1AE41A62DFFCFCF2648CFA007693DE7D274ADF09936A2750DA689E5744DCBA1DCBAA64552571C197EAD9872FCF6ED03B7B6DA83D85CD73E9CFDEA4C55D7CE9FA7660D0B5DDB779F65756DDD92CB955DE7AF585AD71AB2E95AB1B9AE7DF8B53567953DBD0B195F86DF6EE785202F74C8D4A4395588421522B1F9FC46C02FB89868485979AEB8BC289E5F5492C98C7FCEE5469374B4C7FFE8590B8D52068DB93C46D18A288628B878480CB0A105ED9C12E8848B934589AB0639335B4FB8FF7E976B5AF217D22E1FE2C3BC02AB839B65AEA336A380001B95396AB70DEDB4ADCEBCEA6A2C71E4AA5C1037B81BBD5E1CBBA01B93B1C14A2787D50B60B11DFBDC60B03DF8CBF0B7D870615961BB65CC0B6A5C272F2BA2D4EDC6B28839F870373860580541ACBAC8C11112DB2E4A985730DBC1F282C7B52CD9236A5FA89DDF40B5A2E6656AB7703BD7056DB4F35C282843A7242C730AB42043B7DAC179B2706D11AFD64CE86A8F914B077DB9E7FBC7AE965E7EA596D695268D6685D797114D331047CBD12CA11C395DBA1649DDB61BD1AC62D1BDBD7FFBFA773E48CAB61A6E031788AA6B6F318433E7212949C49567917690FF9244B6E57A728781EF15F1750B11B0D862D150C5D20A0A243826165AD1A1D8D9EF62EA92854A6D519BCE6A3185936528BD30935396E4A4A9B55C44A1EC1536EAC2B88C712FA11CE517F71C19FDD1D2567317B16CDD4B8DAA8B983266F47C2BB888E919A59594E56C89F31BC76C96B511CF842F9D0C5F7AC1D236A2319B8D2831B711B72FBDBA45FEDC530B9919689A8E657204091D09B1DDEAA23D5E9AEB5B03F7C86518E68F9700FC65BF9FFCA53F3FB190F1A4E43E692F4E3E999A30A7128D476363EDFB3B24B14BE964DCA84A6FB82D0405478FB989604EDB92991A0B8F39801FDAD093C60E00CA7D29F04F233A866216E9016E50E1DF8D3BD9F51C6EE33801D83E8F941E715B376ED4402F639917029C1BB34230164A4600B36D502BC1755E8FB7A1D18D1BE7CF20964201D3004457A7BB87599A3CDF635D1F9C19607E6A4713FCC1A0271CF28B6DB207CAB26C905558EABB76B4C3BE8956AF412FD8449301A517D099B24CBB6975F4E0A4A179B2C8D0413761A4A0939FD035D13D3D2B3F00EF1B574523EF3BDBC8CDAADE373D63EFB0F13DE9CC697CA174AF4F11CD47A6CD3BD7B92CEEF8291B3A687B004AE95A1243E2CA984C4081E47683DB57DF1477C690B3301F04AE0B87216FA1FE28E3A0880551C1DC069005B0B5D830533A4570B0D9A6993B319B8849D6A74B7D3371D4EDAC941FBFFC4E66551B487AFAF1FA2D6DF3C6EFA375A6A6F9E5C293F4FFDB2FD766AB6AC76C80E50C738291390DB31649F5A10CE3368A72AC7D6F9EB8BEF591CDE6C6EDE9531716ABC64D595E7CDFB0306EFDC7AD6BDCBEB2710D7BF888B58DDBFC6CC66D94B971DB547574C9B58D79306EC3C488B5680CCB69C49A7C6E3CBFE1AE114B78D8C10FDD1D306294019141227F77FEEFAF3DBC66D6025A17CB3422175E2247349189BE5B8EC809F1CB49642D923A9449E452CAF1DCB58BF6873FDFCA9913D95E746EA94AE417F7FF9B1CE4BF5A95E3019A9CA5945D27AC4BE4873A7C079E57AC4DE4A66C442E3527B2ED0BDF1CFBC563434EE433A6A5913E1B3A90C7D288AF7EC0486E690124371704C94F9BD44676DBD14EEBD446EEC0D8E589C92092474363FADE7DF44737685D2ED3985C78911CD14C260A6F392627E42F2793B548A3557219E538B8FDC11D9F191FDD6ECEE4954B4EAD52995CF7FAFBE4C0FA4C7EED17D66572B076F457FB175B9BC9CDD9985C66CEE4DEAD2BFF74F68D2167F290FDBBC2D7345026FBEA01C9AD0541F2F0F877C5E0872E4F440689BC5E16D8B662DB7E89D6C5328DC88597C8114D64A2EF96237242FC7212598B3422B283729C991EEEEF72ED7CCB9CC827761C0FA944DE3CFB1D72607D22F7FDD2BA44DEEC624F1FA9B436915BB211D9614EE471BFF23E3EC779F8CE3F70304CEAD6F5DE0113191E2068F2DE2572A26E3DF8A1CB1391412277FD78DADCBD25D5FFA275B14C2372E12572441399E8BBE5889C10BF9C44D6228D885C4E39A69C79ECD29B1F9D79C09CC8E8959F6C54897C31F22639B03E916F9EB42E9127ADBA3671D5B5E72DFD08606B3622979B13F97BFF28F5EF7B68041379C0CFF4F99A81C8BEBB44D6893CE8A1CB139141225FA829F3DEDE76EEDBB42E9669442EBC448E6822137DB71C9113E29793C85AA4119111E5E859B16BFB89C3BB569A13B96DEAC15E95C8EE5397C981F5897CFC947589FC7264D93FDFFAB9B589CC662332322772F5A7AFD4956E19C1441EF0134AF5DEBB444E793FA17ED04397272283441E3F71ACC7B177E94BB42E9669442EBC448E6822137DB71C9113E29793C85A24753DF3E1FED19463DF7FFF78E58DBD7B4A3E06916B4C3747824D79E06588FC6D8C64CBBD31D2CD3266E600364622FBB70C785F243AC7BE48A431B80FFA6B27E4C893B62D92B62D95C13B645141DD042769D726F816D95EC71CE2DD93DAB211DB46ED374CB40B4B675EECDD52F72CADA79C43DD1B093286EC8C94A16A794DB3412BDA54935D911253C0644FA4F8F9E9C96FE691B793B41D91107268E900A3FC09F64422BB5765DD1309726BCE00F7442289FDB1B644C259B74482E6FE07842DB8C4');
INSERT INTO "span_outbox" VALUES(3,1796119902.0,1796119902.0,1796119902.0,2,1184,X'7801BD93316F133114C79336B4CD5329AD692169805CAA165040A7766080210889A51E18400C484827F7EE29B19AB30F9F9D8A9D81CFC00A2C2C0C8060E453208458589140B0B0216187A3975C022337597ABFF37BFEFB67F2A402CB6FE3F6D777EF6F5C3AFAEAE9D5DD97BB8FC9C2DE8767D5EF9F9F77DAAB5C0CE43E06AC8B427B46EC0B7920B6CB974B17DF7C7C58FF52BBF667419B70C23201E37E28C50055CA3497C2E7113902B3CA087A06563260B8992F588CA40AF3D9A6741D96B55122468DCA4F51D93DC81C541293F6E8693899D7DCCA5778CF60AA5332532BD316340A652E12A3036D47170EA9D2B3E0159090853D0C14B228E74AF41CB4A672078A6B1C0537E0540194468F352DD3F313730D9B468172E1906AAB947DB6ED5A168E4C705815BF035A82C5D12BA00D2079DBD0288522BCEF22BE7DEB3AADC34A5E742B177F0566D48EFD6FAD501226DEB311BBFC3C385E288632D576BED741E7CECEDD9F1DF263AA26DEA3072FBE7DBA39BF910B732CEC31EDB130C62B7DA6BAB83DFBBF5D69FE2D4A2B931BCEDAB29A659D2839E091D5ADE8E2E6219279E6C732C23E5904C88F46B70E3B294C1329529C8AB546A377C10652F12E176401E612C5434CFF7DABB5D12B1FF3BE09F5EC2426B58FCA9FB0BE0D9B6340EE7C912DD10BB035851D7A3F097BB03E064FBADF80A5DCA9824EEE6164BFBB8A6F1F328F9946F71235EB8F88F70BBA7F916A');
CREATE TABLE spend_by_agent (
	labelled BIGINT NOT NULL, 
	width INTEGER NOT NULL, 
	start BIGINT NOT NULL, 
	digest BIGINT NOT NULL, 
	server TEXT NOT NULL, 
	agent_id TEXT NOT NULL, 
	release TEXT NOT NULL, 
	provider TEXT NOT NULL, 
	model TEXT NOT NULL, 
	labels JSON NOT NULL, 
	requests BIGINT DEFAULT '0' NOT NULL, 
	input_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_read_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_write_tokens BIGINT DEFAULT '0' NOT NULL, 
	output_tokens BIGINT DEFAULT '0' NOT NULL, 
	cost BIGINT DEFAULT '0' NOT NULL, 
	priced_charges BIGINT DEFAULT '0' NOT NULL, 
	unpriced_tokens BIGINT DEFAULT '0' NOT NULL, 
	estimated_cost BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_spend_by_agent PRIMARY KEY (labelled, width, start, digest)
)
 WITHOUT ROWID

;
INSERT INTO "spend_by_agent" VALUES(0,900,1796119200,-1382064268467853640,'east','support','','acme','large','[]',40,186200,40000,0,2000,320400000,10,0,0);
INSERT INTO "spend_by_agent" VALUES(0,900,1796119200,2328503136406918199,'push','unknown','','','acme:large','[]',1,9,0,0,1,28000,1,0,0);
INSERT INTO "spend_by_agent" VALUES(0,900,1796119200,6036697427741068826,'east','support','','acme','new','[]',1,1000,0,0,0,0,0,1000,0);
INSERT INTO "spend_by_agent" VALUES(0,86400,1787443200,-1382064268467853640,'east','support','','acme','large','[]',1,500,0,0,0,1000000,1,0,0);
INSERT INTO "spend_by_agent" VALUES(0,86400,1796083200,-1382064268467853640,'east','support','','acme','large','[]',40,186200,40000,0,2000,320400000,10,0,0);
INSERT INTO "spend_by_agent" VALUES(0,86400,1796083200,2328503136406918199,'push','unknown','','','acme:large','[]',1,9,0,0,1,28000,1,0,0);
INSERT INTO "spend_by_agent" VALUES(0,86400,1796083200,6036697427741068826,'east','support','','acme','new','[]',1,1000,0,0,0,0,0,1000,0);
CREATE TABLE spend_by_customer (
	labelled BIGINT NOT NULL, 
	customer TEXT NOT NULL, 
	width INTEGER NOT NULL, 
	start BIGINT NOT NULL, 
	digest BIGINT NOT NULL, 
	server TEXT NOT NULL, 
	agent_id TEXT NOT NULL, 
	release TEXT NOT NULL, 
	provider TEXT NOT NULL, 
	model TEXT NOT NULL, 
	labels JSON NOT NULL, 
	requests BIGINT DEFAULT '0' NOT NULL, 
	input_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_read_tokens BIGINT DEFAULT '0' NOT NULL, 
	cache_write_tokens BIGINT DEFAULT '0' NOT NULL, 
	output_tokens BIGINT DEFAULT '0' NOT NULL, 
	cost BIGINT DEFAULT '0' NOT NULL, 
	priced_charges BIGINT DEFAULT '0' NOT NULL, 
	unpriced_tokens BIGINT DEFAULT '0' NOT NULL, 
	estimated_cost BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_spend_by_customer PRIMARY KEY (labelled, customer, width, start, digest)
)
 WITHOUT ROWID

;
INSERT INTO "spend_by_customer" VALUES(0,'',900,1796119200,-1382064268467853640,'east','support','','acme','large','[]',40,186200,40000,0,2000,320400000,10,0,0);
INSERT INTO "spend_by_customer" VALUES(0,'',900,1796119200,2328503136406918199,'push','unknown','','','acme:large','[]',1,9,0,0,1,28000,1,0,0);
INSERT INTO "spend_by_customer" VALUES(0,'',900,1796119200,6036697427741068826,'east','support','','acme','new','[]',1,1000,0,0,0,0,0,1000,0);
INSERT INTO "spend_by_customer" VALUES(0,'',86400,1787443200,-1382064268467853640,'east','support','','acme','large','[]',1,500,0,0,0,1000000,1,0,0);
INSERT INTO "spend_by_customer" VALUES(0,'',86400,1796083200,-1382064268467853640,'east','support','','acme','large','[]',40,186200,40000,0,2000,320400000,10,0,0);
INSERT INTO "spend_by_customer" VALUES(0,'',86400,1796083200,2328503136406918199,'push','unknown','','','acme:large','[]',1,9,0,0,1,28000,1,0,0);
INSERT INTO "spend_by_customer" VALUES(0,'',86400,1796083200,6036697427741068826,'east','support','','acme','new','[]',1,1000,0,0,0,0,0,1000,0);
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
INSERT INTO "turnmeter_version" VALUES('0005');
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
	open_since DOUBLE, 
	cancelled BOOLEAN DEFAULT 0 NOT NULL, 
	stop_reason TEXT, 
	corrected BOOLEAN DEFAULT 0 NOT NULL, 
	thread BIGINT DEFAULT '0' NOT NULL, 
	stored_at DOUBLE NOT NULL, 
	place BIGINT NOT NULL, 
	position INTEGER NOT NULL, 
	facts TEXT NOT NULL, 
	breakdown TEXT, 
	CONSTRAINT pk_turns PRIMARY KEY (session_pk, number)
);
INSERT INTO "turns" VALUES(2,1,'unfinished',1796119200.0,1796119200.0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,NULL,NULL,NULL,0,0,0,0,0,0,4,1796119202.0,0,NULL,0,0,1796119202.0,1,1,'{"owner":["Support","support","","",[]]}','[2,"support","",1796119200.0,[],[],[[],false,false,false,0,""]]');
INSERT INTO "turns" VALUES(3,1,'00000000000000000000000000000001',1796119361.0,1796119362.0,1,4,8200,4000,0,200,11200000,0,0,0,1,0,0,0,0,0,0,'record','acme:large',2050,0,0,1,0,0,0,50,NULL,0,NULL,0,0,1796119902.0,1,1,'{}','[3,"support","",1796119362.0,[["instructions","","acme:large",8200,4000,0,9200000],["output","","acme:large",200,0,0,2000000]],[],[[["acme","large",[4,8200,4000,0,0,200,0],11200000,"prices",[],"","",["",[],[]]]],true,true,false,0,""]]');
INSERT INTO "turns" VALUES(3,2,'00000000000000000000000000000002',1796119421.0,1796119422.0,1,4,8400,4000,0,200,11600000,0,0,0,1,0,0,0,0,0,0,'record','acme:large',2100,0,0,1,0,0,0,50,NULL,0,NULL,0,0,1796119902.0,2,2,'{}','[3,"support","",1796119422.0,[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",200,0,0,400000],["output","","acme:large",200,0,0,2000000]],[],[[["acme","large",[4,8400,4000,0,0,200,0],11600000,"prices",[],"","",["",[],[]]]],true,true,false,0,""]]');
INSERT INTO "turns" VALUES(3,3,'00000000000000000000000000000003',1796119481.0,1796119482.0,1,4,8600,4000,0,200,12000000,0,0,0,1,0,0,0,0,0,0,'record','acme:large',2150,0,0,1,0,0,0,50,NULL,0,NULL,0,0,1796119902.0,3,3,'{"calls":[["local:fetch_report",1796119482.0,"ok","session",3400,null,null,true,[]]],"notes":[[["event","local:fetch_report",1796119482.0,"ok","session",3400,null,null,[]]],[]]}','[3,"support","",1796119482.0,[["instructions","","acme:large",4800,4000,0,2400000],["messages","","acme:large",400,0,0,800000],["first","local:fetch_report","acme:large",3400,0,0,6800000],["cap","local:fetch_report","acme:large",2400,0,0,4800000],["output","","acme:large",200,0,0,2000000]],[["local:fetch_report",1796119482.0,"ok","session",3400,null,null,true,[]]],[[["acme","large",[4,8600,4000,0,0,200,0],12000000,"prices",[],"","",["",[],[]]]],true,true,false,0,""]]');
INSERT INTO "turns" VALUES(3,4,'00000000000000000000000000000004',1796119541.0,1796119542.0,1,4,22400,4000,0,200,39600000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5600,0,0,1,0,0,0,50,NULL,0,NULL,0,0,1796119902.0,4,4,'{}','[3,"support","",1796119542.0,[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",600,0,0,1200000],["replay","local:fetch_report","acme:large",13600,0,0,27200000],["cap","local:fetch_report","acme:large",9600,0,0,19200000],["output","","acme:large",200,0,0,2000000]],[],[[["acme","large",[4,22400,4000,0,0,200,0],39600000,"prices",[],"","",["",[],[]]]],true,true,false,0,""]]');
INSERT INTO "turns" VALUES(3,5,'00000000000000000000000000000005',1796119601.0,1796119602.0,1,4,22600,4000,0,200,40000000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5650,0,0,1,0,0,0,50,NULL,0,NULL,0,0,1796119902.0,5,5,'{}','[3,"support","",1796119602.0,[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",800,0,0,1600000],["replay","local:fetch_report","acme:large",13600,0,0,27200000],["cap","local:fetch_report","acme:large",9600,0,0,19200000],["output","","acme:large",200,0,0,2000000]],[],[[["acme","large",[4,22600,4000,0,0,200,0],40000000,"prices",[],"","",["",[],[]]]],true,true,false,0,""]]');
INSERT INTO "turns" VALUES(3,6,'00000000000000000000000000000006',1796119661.0,1796119662.0,1,4,22800,4000,0,200,40400000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5700,0,0,1,0,0,0,50,NULL,0,NULL,0,0,1796119902.0,6,6,'{}','[3,"support","",1796119662.0,[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",1000,0,0,2000000],["replay","local:fetch_report","acme:large",13600,0,0,27200000],["cap","local:fetch_report","acme:large",9600,0,0,19200000],["output","","acme:large",200,0,0,2000000]],[],[[["acme","large",[4,22800,4000,0,0,200,0],40400000,"prices",[],"","",["",[],[]]]],true,true,false,0,""]]');
INSERT INTO "turns" VALUES(3,7,'00000000000000000000000000000007',1796119721.0,1796119722.0,1,4,23000,4000,0,200,40800000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5750,0,0,1,0,0,0,50,NULL,0,NULL,0,0,1796119902.0,7,7,'{}','[3,"support","",1796119722.0,[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",1200,0,0,2400000],["replay","local:fetch_report","acme:large",13600,0,0,27200000],["cap","local:fetch_report","acme:large",9600,0,0,19200000],["output","","acme:large",200,0,0,2000000]],[],[[["acme","large",[4,23000,4000,0,0,200,0],40800000,"prices",[],"","",["",[],[]]]],true,true,false,0,""]]');
INSERT INTO "turns" VALUES(3,8,'00000000000000000000000000000008',1796119781.0,1796119782.0,1,4,23200,4000,0,200,41200000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5800,0,0,1,0,0,0,50,NULL,0,NULL,0,0,1796119902.0,8,8,'{}','[3,"support","",1796119782.0,[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",1400,0,0,2800000],["replay","local:fetch_report","acme:large",13600,0,0,27200000],["cap","local:fetch_report","acme:large",9600,0,0,19200000],["output","","acme:large",200,0,0,2000000]],[],[[["acme","large",[4,23200,4000,0,0,200,0],41200000,"prices",[],"","",["",[],[]]]],true,true,false,0,""]]');
INSERT INTO "turns" VALUES(3,9,'00000000000000000000000000000009',1796119841.0,1796119842.0,1,4,23400,4000,0,200,41600000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5850,0,0,1,0,0,0,50,NULL,0,NULL,0,0,1796119902.0,9,9,'{}','[3,"support","",1796119842.0,[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",1600,0,0,3200000],["replay","local:fetch_report","acme:large",13600,0,0,27200000],["cap","local:fetch_report","acme:large",9600,0,0,19200000],["output","","acme:large",200,0,0,2000000]],[],[[["acme","large",[4,23400,4000,0,0,200,0],41600000,"prices",[],"","",["",[],[]]]],true,true,false,0,""]]');
INSERT INTO "turns" VALUES(3,10,'0000000000000000000000000000000a',1796119901.0,1796119902.0,1,4,23600,4000,0,200,42000000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5900,0,0,1,0,0,0,50,NULL,0,NULL,0,0,1796119902.0,10,10,'{}','[3,"support","",1796119902.0,[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",1800,0,0,3600000],["replay","local:fetch_report","acme:large",13600,0,0,27200000],["cap","local:fetch_report","acme:large",9600,0,0,19200000],["output","","acme:large",200,0,0,2000000]],[],[[["acme","large",[4,23600,4000,0,0,200,0],42000000,"prices",[],"","",["",[],[]]]],true,true,false,0,""]]');
INSERT INTO "turns" VALUES(4,1,'0000000000000000000000000000000b',1796119901.0,1796119902.0,1,1,1000,0,0,0,0,0,0,0,0,1000,0,0,0,0,0,'record','acme:new',1000,0,0,1,0,0,0,0,NULL,0,NULL,0,0,1796119902.0,1,1,'{}','[4,"support","",1796119902.0,[["instructions","","acme:new",1000,0,0,null]],[],[[["acme","new",[1,1000,0,0,0,0,0],null,"unpriced",[],"","",["",[],[]]]],true,true,false,0,""]]');
INSERT INTO "turns" VALUES(5,1,'r1',1796119902.0,1796119902.0,1,1,9,0,0,1,28000,0,0,0,1,0,0,0,0,0,0,'push','acme:large',9,0,0,1,0,0,0,0,NULL,0,NULL,0,0,1796119902.0,3766736444719104000,1,'{}','[5,"unknown","",1796119902.0,[["instructions","","acme:large",9,0,0,18000],["output","","acme:large",1,0,0,10000]],[],[[["","acme:large",[1,9,0,0,0,1,0],28000,"prices",[],"","r1",["",[],[]]]],true,true,false,0,""]]');
CREATE INDEX ix_sessions_cost_pk ON sessions (cost, pk);
CREATE INDEX ix_sessions_last_time ON sessions (last_time);
CREATE UNIQUE INDEX ix_sessions_server_id ON sessions (server, id);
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
CREATE INDEX ix_gaps_width_start ON gaps (width, start);
CREATE INDEX ix_tool_sessions_width_start ON tool_sessions (width, start);
CREATE INDEX ix_tool_sessions_first_used ON tool_sessions (server, tool, first_used);
CREATE INDEX ix_parts_by_agent_width_start ON parts_by_agent (width, start);
CREATE INDEX ix_spend_by_agent_width_start ON spend_by_agent (width, start);
CREATE INDEX ix_spend_by_customer_width_start ON spend_by_customer (width, start);
CREATE INDEX ix_sessions_changed ON sessions (changed_at) WHERE changed_at IS NOT NULL;
CREATE INDEX ix_turns_stored_at ON turns (stored_at);
CREATE INDEX ix_turns_time ON turns (time);
CREATE UNIQUE INDEX ix_turns_session_pk_id ON turns (session_pk, id);
CREATE INDEX ix_turns_session_pk_place_position ON turns (session_pk, place, position);
CREATE INDEX ix_turns_live ON turns (id) WHERE history = 0;
CREATE INDEX ix_turns_open ON turns (open_since) WHERE open_since IS NOT NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('span_outbox',3);
COMMIT;
