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
	PRIMARY KEY (session_pk, slot)
);
INSERT INTO "checkpoints" VALUES(2,0,1,'[false,false,1,{},{},{},{},[],[],{"messages":["messages","",0,0,1,4,4],"output":["output","",0,0,null,0,0]},4,{},[]]');
INSERT INTO "checkpoints" VALUES(3,0,10,'[false,false,10,{"local:fetch_report":[3,3400,3400,1,28,95200,190400000,true,2400,3400,6800000]},{"acme:large":[450,6062,3400,0,[],[],[],2000,null]},{},{},[[1,"","acme:large",5900,200,0,1796119902.0,null,null,"",1000,1000,true,false,false,0,0,[],{},0,0,10,{},[],0]],[[3,"local:fetch_report",3400,1,3400,98600,197200000]],{"instructions":["instructions","",78600,85200000,null,0,0],"output":["output","",2000,20000000,1,200,2000],"messages":["messages","",9000,18000000,1,50,500],"first":["first","",3400,6800000,null,0,0],"replay":["replay","",95200,190400000,null,0,0]},500,{"acme:large":[[40,186200,40000,0,2000,320400000,10,0,0],1,10]},[]]');
INSERT INTO "checkpoints" VALUES(4,0,1,'[false,false,1,{},{"acme:new":[1000,1100,0,0,[],[],[],1000,null]},{},{},[[1,"","acme:new",1000,0,0,1796119902.0,null,null,"",0,0,false,false,false,0,0,[],{},0,0,1,{},[],0]],[],{"instructions":["instructions","",1000,0,null,0,0],"messages":["messages","",0,0,null,0,0],"output":["output","",0,0,null,0,0]},0,{"acme:new":[[1,1000,0,0,0,0,0,1000,0],1,1]},[]]');
INSERT INTO "checkpoints" VALUES(5,0,3766736444719104000,'[true,false,1,{},{"acme:large":[9,109,0,0,[9,0,0],[0,0,0],[false,false,false],0,null]},{},{},[[1,"unknown","acme:large",9,1,0,1796119902.0,null,null,"",9,0,false,false,false,0,9,[],{},0,0,1,{},[],0]],[],{"instructions":["instructions","",9,18000,null,0,0],"output":["output","",1,10000,1,1,1],"messages":["messages","",0,0,null,0,0]},0,{"acme:large":[[1,9,0,0,1,28000,1,0,0],1,1]},[]]');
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
CREATE TABLE refusals (
	rule TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	session_pk BIGINT NOT NULL, 
	requests BIGINT NOT NULL, 
	time DOUBLE NOT NULL, 
	PRIMARY KEY (rule, subject, session_pk)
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
INSERT INTO "servers" VALUES('east',1787479200.0,12,42,187700,40000,0,2000,321400000,0,0,0,11,1000,0,0,0,95200,190400000,3,0,0,NULL,NULL,NULL,NULL,0,0,0,0,NULL,NULL,0.0,NULL,'{"name":"parlant","turn_is_request":false,"has_history":true,"has_trace_ids":true,"has_lifespans":true,"has_payload_cap":true,"sdk_services":["built-in","local"],"is_traced":false,"is_coding_agent":false}',0);
INSERT INTO "servers" VALUES('main',1796119200.0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,'parlant3','logs',1796119202.0,NULL,0,0,1,0,NULL,1796119200.0,0.0,'{"watermark":null,"cursor":null,"history_read":true,"rechecked":null,"version":"3.3.2","retry":{}}','{"name":"parlant","turn_is_request":false,"has_history":true,"has_trace_ids":true,"has_lifespans":true,"has_payload_cap":true,"sdk_services":["built-in","local"],"is_traced":false,"is_coding_agent":false}',0);
INSERT INTO "servers" VALUES('push',1796119902.0,1,1,9,0,0,1,28000,0,0,0,1,0,0,0,0,0,0,1,0,0,NULL,NULL,NULL,NULL,0,0,0,0,NULL,NULL,0.0,NULL,'{"name":"push","turn_is_request":true,"has_history":false,"has_trace_ids":false,"has_lifespans":false,"has_payload_cap":false,"sdk_services":[],"is_traced":false,"is_coding_agent":false}',0);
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
	version TEXT, release TEXT DEFAULT '' NOT NULL, last_event BIGINT, last_place BIGINT DEFAULT '0' NOT NULL, floor BIGINT DEFAULT '0' NOT NULL, changed_place BIGINT, changed_at DOUBLE, moved_to BIGINT, withdrawn JSON, 
	CONSTRAINT pk_sessions PRIMARY KEY (pk)
);
INSERT INTO "sessions" VALUES(1,'east','old','support','support','','[]',1787479199.0,1787479200.0,1,1,500,0,0,0,1000000,0,0,0,1,0,0,0,0,0,0,'{}',1,1,0,0,NULL,'',NULL,1,1,NULL,NULL,NULL,NULL);
INSERT INTO "sessions" VALUES(2,'main','open','Support','support','','[]',1796119200.0,1796119200.0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,'{}',1,0,2,0,'c314701021ea991e@1796119200.000','',-7867333961478173713,1,0,NULL,NULL,NULL,NULL);
INSERT INTO "sessions" VALUES(3,'east','runaway','support','support','','[]',1796119361.0,1796119902.0,10,40,186200,40000,0,2000,320400000,0,0,0,10,0,0,0,0,95200,190400000,'{"oversized_result":1,"replay_growth":1}',10,0,0,0,NULL,'',NULL,10,0,NULL,NULL,NULL,NULL);
INSERT INTO "sessions" VALUES(4,'east','new','support','support','','[]',1796119901.0,1796119902.0,1,1,1000,0,0,0,0,0,0,0,0,1000,0,0,0,0,0,'{}',1,0,0,0,NULL,'',NULL,1,0,NULL,NULL,NULL,NULL);
INSERT INTO "sessions" VALUES(5,'push','run','unknown','','','[]',1796119902.0,1796119902.0,1,1,9,0,0,1,28000,0,0,0,1,0,0,0,0,0,0,'{}',1,0,0,0,NULL,'',NULL,3766736444719104000,0,NULL,NULL,NULL,NULL);
CREATE TABLE shares_by_agent (
	agent_id TEXT NOT NULL, 
	width INTEGER NOT NULL, 
	start BIGINT NOT NULL, 
	digest BIGINT NOT NULL, 
	server TEXT NOT NULL, 
	release TEXT NOT NULL, 
	model TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	tokens BIGINT DEFAULT '0' NOT NULL, 
	cost BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_shares_by_agent PRIMARY KEY (agent_id, width, start, digest)
)
 WITHOUT ROWID

;
INSERT INTO "shares_by_agent" VALUES('support',86400,1787443200,-7617619953149628473,'east','','acme:large','instructions','',500,1000000);
INSERT INTO "shares_by_agent" VALUES('support',86400,1796083200,-7617619953149628473,'east','','acme:large','instructions','',78600,85200000);
INSERT INTO "shares_by_agent" VALUES('support',86400,1796083200,-6426644508954782103,'east','','acme:large','replay','local:fetch_report',98600,197200000);
INSERT INTO "shares_by_agent" VALUES('support',86400,1796083200,-5752156932371059525,'east','','acme:new','instructions','',1000,0);
INSERT INTO "shares_by_agent" VALUES('support',86400,1796083200,-1168365739153826633,'east','','acme:large','output','',2000,20000000);
INSERT INTO "shares_by_agent" VALUES('support',86400,1796083200,4969591279409140003,'east','','acme:large','messages','',9000,18000000);
INSERT INTO "shares_by_agent" VALUES('unknown',86400,1796083200,-8828235392620548853,'push','','acme:large','output','',1,10000);
INSERT INTO "shares_by_agent" VALUES('unknown',86400,1796083200,-7722677537500793873,'push','','acme:large','instructions','',9,18000);
CREATE TABLE shares_by_customer (
	customer TEXT NOT NULL, 
	width INTEGER NOT NULL, 
	start BIGINT NOT NULL, 
	digest BIGINT NOT NULL, 
	server TEXT NOT NULL, 
	release TEXT NOT NULL, 
	model TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	agent_id TEXT NOT NULL, 
	labels JSON NOT NULL, 
	tokens BIGINT DEFAULT '0' NOT NULL, 
	cost BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_shares_by_customer PRIMARY KEY (customer, width, start, digest)
)
 WITHOUT ROWID

;
INSERT INTO "shares_by_customer" VALUES('',86400,1787443200,-3186767793882420495,'east','','acme:large','instructions','','support','[]',500,1000000);
INSERT INTO "shares_by_customer" VALUES('',86400,1796083200,-7435757556353343000,'east','','acme:new','instructions','','support','[]',1000,0);
INSERT INTO "shares_by_customer" VALUES('',86400,1796083200,-6797207182900716581,'push','','acme:large','instructions','','unknown','[]',9,18000);
INSERT INTO "shares_by_customer" VALUES('',86400,1796083200,-3186767793882420495,'east','','acme:large','instructions','','support','[]',78600,85200000);
INSERT INTO "shares_by_customer" VALUES('',86400,1796083200,-1702720096337590014,'east','','acme:large','messages','','support','[]',9000,18000000);
INSERT INTO "shares_by_customer" VALUES('',86400,1796083200,1190389514491104234,'east','','acme:large','replay','local:fetch_report','support','[]',98600,197200000);
INSERT INTO "shares_by_customer" VALUES('',86400,1796083200,1388325777781129047,'push','','acme:large','output','','unknown','[]',1,10000);
INSERT INTO "shares_by_customer" VALUES('',86400,1796083200,5935700971326975554,'east','','acme:large','output','','support','[]',2000,20000000);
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
INSERT INTO "silences" VALUES('2d8af0ee',NULL,'agent:other','',1796119902.0,1796123502.0);
CREATE TABLE span_outbox (
	pk INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	queued DOUBLE NOT NULL, 
	oldest DOUBLE NOT NULL, 
	newest DOUBLE NOT NULL, 
	spans INTEGER NOT NULL, 
	size INTEGER NOT NULL, 
	payload BLOB NOT NULL
);
INSERT INTO "span_outbox" VALUES(1,1787479200.0,1787479200.0,1787479200.0,2,1203,X'7801BD533D68144114BEE4F2FB9418C744CFBB68F68EA821C2924A898D11520D088258CA32D97DB90C773BB3CECC9E58696F696B63152436F6D6220816D67662A58D6229E8CC668FDDDB9C964E35F0BE79F3BE9F47DE4DC1E28F136FB70E6EB49A8F5F5C7B7DF8ECFA7332F7E6F3ABED9DF4FED78D252E06B28701EBA2309E4E93442AB339B1551BBCEF7DDAFBD0B855DBDE3B7017DA8196499588D1A0F2DDCDE722494D60EC73A149BDF1B34ED78F614216EE63142866B824F3ED5A7EA807672ADD42A98D45FC7AF9FDE3EDDD3B37E92A9CB533058CFBA1140354DAB5B09F46641AEAB21FD18B703A0764C3FB82C548E6613627419BB0587CA151D91E6406A69069432FC0B9A2969151F820456D34996C4CD0CBE055CA198F40218B8684271B357A05DA63710F153758067660A50294A929A977D46C39E72313CC0413479C16E064D925BA02A746885B494AB45B408AAFC2542914E123A7D9BDBB3B4EB3A2E86E4E4FFB58A1E10A23DA82E54A5DA4F1AE15CEAA42BE8C8DD2B7F5A7BF0F8327BD4E112A08F799F1FA4C7571B33E264A1E9CCF09A4DA7A3726482D5828E6A826C3A62C7FEE2ABE758DC7CCD894196958FFBF656815FEE2970D9913C08ABD94CF992839E091DD9B2CA3B6CEC2186DC287F53C7C7E2C23EC935998CEB4B34B32FC41A14EA4D05845B4CB7E393502A978970B32073389E2216A6BE93FF2D0281747566003D6463C2A1660D42E97DCAB70690C365B82E3600F9A23E0638BF00783499AD1');
INSERT INTO "span_outbox" VALUES(2,1796119902.0,1796119362.0,1796119902.0,23,19875,X'7801ED9C7F70D3E619C7632724CECBAF44046A1C206F448001C6B393901FF4760CDA8E9DDADD3218BB1B77C528B692086CC948322140B6711D2CDD2830D8314ACB1658195BEF068CDD2850BA633B5AB25D6FED36AEED8D1F1BFD01DC5A76EDB56CBB6EDDED916C4BB665D94E9C287013C71FBAE891F4EAD5F37E3FDFF7B1F412374B504551EA3F1BE1F8E037BDBD73179DDB33AF8AE536F0EB183FDDC9701216A391082F485E5B6B11F5D40D34F5B67349515513391636A8E9E83E292A70614662048FBCE51198F551469444C2EE2CA148549DB69BE52251C92FC1D939912876F67D969A83705A4C800E74317E81A1835A607F0D35134D4B0BE4A352CAD9066CD4A7745754CE16F40BB4C4F244796D4BCD631FFA5AFEB298C26852DAE902BC2841C4C5B3A79F287D7FFB62B8E014E8003FCD7A023CB7811144F9149C870D12E5A84C88727437DD43CD4095F120A5B73C1C1D66E4FDF15EA35CA842BB8CC808701EA2149530B428C1ADD76AFBE42D4FECD6BB05566212F76E771641E0E4F845F808A3DC0917BBD004342EF95951D3D0C494D6C4DA9A684B3522B4EB05A282C070811E620C2A5EB9E241AA19556A3B95C6C0C124C2DEECFF7C54359A9C7620170DB7C36DDA9D36E2DD8C9976FEDC830703E3B751A4967328D0454B38440B9D8CB73843A63993DB9E9264184D8DDF73548467E0D1A7D87C549712A125587A30A4592D72A5046748B26A3441BBE3F4AC810C8C1F2FEFF1C05860C3B4C4C8B92CD12153F3ABC6286D2001E5EE86E4AD8AB73522F01BD8200C62257F613F1D0833548DBA3FDEE39E301F644244191AA33C29184489C4141831C27322931E519B9C1D728FF87981ED6439C2814A23021B604448A02C69391FCD4A791C492324F5E1C1382132E89A9D70DC7FFBE581A5879FFF83B1AE1D7EF39A53D1B550AF6BEA70E8DAAB4BCCD6B51FDCEC81FFD716671B8E7663D1FBEBD395475EF8F5B72CD1CB4BF4EA33E91A64DA8AFFFC6C92F01C7A98D4722E4DD7749936645D83143343D7D4C4C8A96B6AE48873F3FF4ED7AE3A747EAD9870FCF6DD83B7B7D983D858D73E9EFBFA6C45D72E5C20E60C87AEED7FC06C5D5BBFEC4A65F785AB5975ADD858D73EFEDADA73D2DE3E4BD7F2D2B506CAA733F41D2C1764B94E919832AF0A11A882979D30BB090C0D203F1A92569D2F2E2F8AE717916421E3C7B96A9053334BF13F7AD409C080CB3523F9928980101B66259820DC2A73B9D114FD09D641AB880CAD717932454B3C1F22A0F5213E408716753052A00B5A2FCF6A5CC76C992E1FA0A32243ECB1A15DB635FA83D66081919BC4047183BBD1EBC5B1DB7163B96FB0D4C560A5F998EFC03E37D8670FFE32FC2DD65D5894E81E11B39C12D7C58A122FF4B8B1C863060EEE01070C5329885566513822C776F00266254C77D22CE7712D4F365489EEEA603712ADA879B9D22CDCC174C3393A58261414A15102161909CE2042B33AC0A6D1706D1EAF4938B6359E4C34037DB9EFFBC7AF955E79AD96D494268D663A7D1932CD4058CCA0992A073969A6465A341B6E977EC79E8966154BEEEFFBDBD7BFF35152B6D5301B994054990AF321AC1F87724922AE3C4B121B69650218F8509290752A319F2E760EB8CC98DA272646FA197BF25D41C1A2223EBF91452A36FDCAA854545DB25029C189E1ACD41B185184EA043535A5AC219F721D1391087B858DB83841D7EF2584A3FCD2DEA3633F696B357611CBD7BFD2A8B88869E3C62ECCC345CCD4D56052A6E425CE6F1CB7996D239E0B5F3E15BEFC52561B51626C23EE5C7E7DABF8B9671653B3D00C0D46F21664572444F728F3FB7851AB7F2DDC9D2B63983F5E2DF097FD7EEA97FEFC94654BF2B2258D942725F7E56E8F934F2426CDAB4413D1F8D863F0770A7CB7D445B95195D6FFED21A8C981E530F200D4195B325363E13107F0431B7A3AB30380C2630AFCD3888EA19825B7003728F0EFC15DF40606B7330C076C5F20D736717B0F6E4C805EC422CB051837A6B9602C544E144CB743F509D7793DDE8646376E5C384BB61412980620BA32DC3D545BF2788F35BD303340FDD48E26F983414F38E4E7DB450FD476E9202DD1C477ED68A77D33A95C835CB499943B945C44EA659974934AEFC1CE8CE6E92EE93A6826F414347288AE89ECED5DF51178DFB82A0EDEFB9E72E6F4BE603EB43C4E98BD340D71CDCD14A418E4F4713168777C3E8B3B7EC6860ED91E825A7D22892171452C0F404ECEED06B7AFBE29EE8C2167613C704C370E43DE429156C4411E73BC84998DA09E606B71C64CE9E2C1C1661B666E7534C926591B2EF5CDB2A3EEA08591F1CBEFE9ABDA40D2334FD66F6D5F30713FA93135CD2FEB486AEC976BB355B5630835C330ABE0CB6998D548CB300FB761EE473AE3368670ACFB6001BFA1F5B12DC6C6EDD9D317972AC64D5A51FCC07018B78113A61BB7AF6C5A4B1F399ADDB88D31366E9BAB8E2DBBBEC9326EF043EE28FC38B8F05E31622D0986E534624D3E375ED8601931D5C316DE75C360C4880C440689FCDD85BFBFF1E8DA398B484D2CD388AC93C8211359D6463388AC2A5A4E22AB911691879BC887F5442E251C2F5CBF647FF4F3AD8C3191ED45E7DB1422BF7CE0DFF246AE1768729652769F349DC88F74FA0EBE28652772A931916D5FF8E6F82F1EB7883C3A446E1A2491CF1A9646FA6DE8E00896467CF57923B9A50590DC6C0A929F35A88DECB1A35D774F6D6418FA6E84980C22792C34AEFFFDC77F7493D4E4328DC93A911C329365753483C9AAA6E564B21A693179B8999C61965C46380EED7878E767264677183379D5B2D3AB1526D7BDF9A1BC513093DFF885E94C0ED68EFDEAC0D2EC4C2E336672DFB6557F3AF796C5E4D16172F320993C6A3F57F89AF265B2AF1E90DC6A0A92EF8D9F2B0AEFBA11223248E48DB2C0F695DB0F08A426966944D649E490892C6BA3194456152D2791D5488BC82610D94138CECE0C0F74BB76BD634CE4933B4F8414226F99FB9EBC513091FB7F693A91B7B8E833472BB313D9614CE409BFF23E39CF79C47AE16054EAD62DF70A91EBBD7913195E2068F25A4456EBD68577DD0811192472F78F67CCDF5752FD2F5213CB3422EB2472C84496B5D10C22AB8A9693C86AA4456413885C4E38A69D7DE2F2DB9F9C7DC898C8E8B59F6C52887C29F2B6BC5130916F9D329DC853565F9FBCFAFA8B595F012C3726F2F7FE51EADFFF8845E4D19923B7DE3344CEFB9D3E5F3310D96711592372C15D37424406897CA9A6CC7B67FBF96F939A58A6115927914326B2AC8D66105955B49C4456232D229B406444387A57EEDE71F2C8EE55C6446E9F7EA84F21B2FBF41579A360229F386D3A915F8D2CFFE73B3FCF4E64644CE4EA4F5FAD2BDD6A117974884CDF3344CEFB0DA57AAF45E494EF13EA0BEEBA11223248E48993C77B1DFBDA5E2135B14C23B24E22874C64591BCD20B2AA683989AC465A441E6E22DFD0BFDC3F9670ECFFEF1FAFBEB56F6FC920889C73F5A35B65B9D72B4AACD294E1CBB328A72CA092B44A129CB0C670D12258E707BEC02868C1A2ACCB3DD9A8D9792CE5145BCE28CF758FC81C4B3EDDE56B23B5675B8CC5461CC8986817DB665FEADB5AF73CA9A59C43591B091E9EBC32924ED572AC7F34D23951F0621CD30D161952F335F1256DE283F5F81243F1FD3393BFDD4B5E600821476284645F62C8080B366A5E9E0B47C9793898858AC0D3665B640A4EF73F1494B8C4');
INSERT INTO "span_outbox" VALUES(3,1796119902.0,1796119902.0,1796119902.0,2,1184,X'7801BD93B16FD34014C69336B4CD5329EDD142D20071AA165040563B7480210889A5373080189090ACABFD949C1ADF99BB732A7606FE0656606161A00846FE0A84100B2B1208163624CEC1C4896318F174D2FBEEDDFBDEF733795A81E5B761FBEBBBF737778FBF7A766DEF68EF0959D8FFF0BCFAFDF38B4E7B958B813C408F755118271607421E8AEDF295D2E5371F1FD5BFD4AEFF39D016344CAC448806959B9C5C2EA2D878C65E179ACCD4AAF4E294C4677E0F034F31C325A9B64AE9471D38996BE64B6DACE2B5D7B9BB73EF678736E1941DC963DCF5A518A0D2490BFB66408EC1AC8A053D072BA96038BB2B5888A40AF3A907BA0ECBD9131A95ED41E6A012C5BA47CFC2E9AC36F4A2F07E8CDA243ECAF43C38B9F2D087A7900599DF12BD00AD42DDA1E206C7851B70262794B199585ED9365B4BFDC808870B13BF3D2DC1E27848B401246BE6C74AA1F01F245BB973FB06ADC34A564C4EC9C62A30A376ECBDB55C49C4E1BEDD8AB54C7E1462E23C7EF8F2DBA75BF31B193027FC1E330EF343BCDA67AA8BDBB305AC34A19E7A89B54D679A94062C65B3E4A3B7188DA2D7C6B5B1F090198B919186F5FF1B24CDBF0562294A9660FF88D574CE48C9010FEC7F91877073244901734319609F2C02642BA45BA39714EA480A8D85B2D67880C9D23CA978970BB2007391E23EEA7FB3511B076702F8366C4EE495E19E8FAE442FC156817688FCB4D881F509F114F6BF00F25F916A');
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
INSERT INTO "spend_by_agent" VALUES(0,900,1787479200,-1382064268467853640,'east','support','','acme','large','[]',1,500,0,0,0,1000000,1,0,0);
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
INSERT INTO "turnmeter_version" VALUES('0007');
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
INSERT INTO "turns" VALUES(2,1,'unfinished',1796119200.0,1796119200.0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,NULL,NULL,NULL,0,0,0,0,0,0,4,1796119202.0,0,NULL,0,0,1796119202.0,1,1,'{"owner":["Support","support","","",[]]}','[2,"support","","",[],1796119200.0,[],[],[[],false,false,false,0,""]]');
INSERT INTO "turns" VALUES(3,1,'00000000000000000000000000000001',1796119361.0,1796119362.0,1,4,8200,4000,0,200,11200000,0,0,0,1,0,0,0,0,0,0,'record','acme:large',2050,0,0,1,0,0,0,50,NULL,0,NULL,0,0,1796119902.0,1,1,'{}','[3,"support","","",[],1796119362.0,[["instructions","","acme:large",8200,4000,0,9200000],["output","","acme:large",200,0,0,2000000]],[],[[["acme","large",[4,8200,4000,0,0,200,0],11200000,"prices",[],"","",["",[],[]]]],true,true,false,0,""]]');
INSERT INTO "turns" VALUES(3,2,'00000000000000000000000000000002',1796119421.0,1796119422.0,1,4,8400,4000,0,200,11600000,0,0,0,1,0,0,0,0,0,0,'record','acme:large',2100,0,0,1,0,0,0,50,NULL,0,NULL,0,0,1796119902.0,2,2,'{}','[3,"support","","",[],1796119422.0,[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",200,0,0,400000],["output","","acme:large",200,0,0,2000000]],[],[[["acme","large",[4,8400,4000,0,0,200,0],11600000,"prices",[],"","",["",[],[]]]],true,true,false,0,""]]');
INSERT INTO "turns" VALUES(3,3,'00000000000000000000000000000003',1796119481.0,1796119482.0,1,4,8600,4000,0,200,12000000,0,0,0,1,0,0,0,0,0,0,'record','acme:large',2150,0,0,1,0,0,0,50,NULL,0,NULL,0,0,1796119902.0,3,3,'{"calls":[["local:fetch_report",1796119482.0,"ok","session",3400,null,null,true,[],false]],"notes":[[["event","local:fetch_report",1796119482.0,"ok","session",3400,null,null,[]]],[]]}','[3,"support","","",[],1796119482.0,[["instructions","","acme:large",4800,4000,0,2400000],["messages","","acme:large",400,0,0,800000],["first","local:fetch_report","acme:large",3400,0,0,6800000],["cap","local:fetch_report","acme:large",2400,0,0,4800000],["output","","acme:large",200,0,0,2000000]],[["local:fetch_report",1796119482.0,"ok","session",3400,null,null,true,[],false]],[[["acme","large",[4,8600,4000,0,0,200,0],12000000,"prices",[],"","",["",[],[]]]],true,true,false,0,""]]');
INSERT INTO "turns" VALUES(3,4,'00000000000000000000000000000004',1796119541.0,1796119542.0,1,4,22400,4000,0,200,39600000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5600,0,0,1,0,0,0,50,NULL,0,NULL,0,0,1796119902.0,4,4,'{}','[3,"support","","",[],1796119542.0,[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",600,0,0,1200000],["replay","local:fetch_report","acme:large",13600,0,0,27200000],["cap","local:fetch_report","acme:large",9600,0,0,19200000],["output","","acme:large",200,0,0,2000000]],[],[[["acme","large",[4,22400,4000,0,0,200,0],39600000,"prices",[],"","",["",[],[]]]],true,true,false,0,""]]');
INSERT INTO "turns" VALUES(3,5,'00000000000000000000000000000005',1796119601.0,1796119602.0,1,4,22600,4000,0,200,40000000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5650,0,0,1,0,0,0,50,NULL,0,NULL,0,0,1796119902.0,5,5,'{}','[3,"support","","",[],1796119602.0,[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",800,0,0,1600000],["replay","local:fetch_report","acme:large",13600,0,0,27200000],["cap","local:fetch_report","acme:large",9600,0,0,19200000],["output","","acme:large",200,0,0,2000000]],[],[[["acme","large",[4,22600,4000,0,0,200,0],40000000,"prices",[],"","",["",[],[]]]],true,true,false,0,""]]');
INSERT INTO "turns" VALUES(3,6,'00000000000000000000000000000006',1796119661.0,1796119662.0,1,4,22800,4000,0,200,40400000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5700,0,0,1,0,0,0,50,NULL,0,NULL,0,0,1796119902.0,6,6,'{}','[3,"support","","",[],1796119662.0,[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",1000,0,0,2000000],["replay","local:fetch_report","acme:large",13600,0,0,27200000],["cap","local:fetch_report","acme:large",9600,0,0,19200000],["output","","acme:large",200,0,0,2000000]],[],[[["acme","large",[4,22800,4000,0,0,200,0],40400000,"prices",[],"","",["",[],[]]]],true,true,false,0,""]]');
INSERT INTO "turns" VALUES(3,7,'00000000000000000000000000000007',1796119721.0,1796119722.0,1,4,23000,4000,0,200,40800000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5750,0,0,1,0,0,0,50,NULL,0,NULL,0,0,1796119902.0,7,7,'{}','[3,"support","","",[],1796119722.0,[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",1200,0,0,2400000],["replay","local:fetch_report","acme:large",13600,0,0,27200000],["cap","local:fetch_report","acme:large",9600,0,0,19200000],["output","","acme:large",200,0,0,2000000]],[],[[["acme","large",[4,23000,4000,0,0,200,0],40800000,"prices",[],"","",["",[],[]]]],true,true,false,0,""]]');
INSERT INTO "turns" VALUES(3,8,'00000000000000000000000000000008',1796119781.0,1796119782.0,1,4,23200,4000,0,200,41200000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5800,0,0,1,0,0,0,50,NULL,0,NULL,0,0,1796119902.0,8,8,'{}','[3,"support","","",[],1796119782.0,[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",1400,0,0,2800000],["replay","local:fetch_report","acme:large",13600,0,0,27200000],["cap","local:fetch_report","acme:large",9600,0,0,19200000],["output","","acme:large",200,0,0,2000000]],[],[[["acme","large",[4,23200,4000,0,0,200,0],41200000,"prices",[],"","",["",[],[]]]],true,true,false,0,""]]');
INSERT INTO "turns" VALUES(3,9,'00000000000000000000000000000009',1796119841.0,1796119842.0,1,4,23400,4000,0,200,41600000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5850,0,0,1,0,0,0,50,NULL,0,NULL,0,0,1796119902.0,9,9,'{}','[3,"support","","",[],1796119842.0,[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",1600,0,0,3200000],["replay","local:fetch_report","acme:large",13600,0,0,27200000],["cap","local:fetch_report","acme:large",9600,0,0,19200000],["output","","acme:large",200,0,0,2000000]],[],[[["acme","large",[4,23400,4000,0,0,200,0],41600000,"prices",[],"","",["",[],[]]]],true,true,false,0,""]]');
INSERT INTO "turns" VALUES(3,10,'0000000000000000000000000000000a',1796119901.0,1796119902.0,1,4,23600,4000,0,200,42000000,0,0,0,1,0,0,0,0,13600,27200000,'record','acme:large',5900,0,0,1,0,0,0,50,NULL,0,NULL,0,0,1796119902.0,10,10,'{}','[3,"support","","",[],1796119902.0,[["instructions","","acme:large",8200,4000,0,9200000],["messages","","acme:large",1800,0,0,3600000],["replay","local:fetch_report","acme:large",13600,0,0,27200000],["cap","local:fetch_report","acme:large",9600,0,0,19200000],["output","","acme:large",200,0,0,2000000]],[],[[["acme","large",[4,23600,4000,0,0,200,0],42000000,"prices",[],"","",["",[],[]]]],true,true,false,0,""]]');
INSERT INTO "turns" VALUES(4,1,'0000000000000000000000000000000b',1796119901.0,1796119902.0,1,1,1000,0,0,0,0,0,0,0,0,1000,0,0,0,0,0,'record','acme:new',1000,0,0,1,0,0,0,0,NULL,0,NULL,0,0,1796119902.0,1,1,'{}','[4,"support","","",[],1796119902.0,[["instructions","","acme:new",1000,0,0,null]],[],[[["acme","new",[1,1000,0,0,0,0,0],null,"unpriced",[],"","",["",[],[]]]],true,true,false,0,""]]');
INSERT INTO "turns" VALUES(5,1,'r1',1796119902.0,1796119902.0,1,1,9,0,0,1,28000,0,0,0,1,0,0,0,0,0,0,'push','acme:large',9,0,0,1,0,0,0,0,NULL,0,NULL,0,0,1796119902.0,3766736444719104000,1,'{}','[5,"unknown","","",[],1796119902.0,[["instructions","","acme:large",9,0,0,18000],["output","","acme:large",1,0,0,10000]],[],[[["","acme:large",[1,9,0,0,0,1,0],28000,"prices",[],"","r1",["",[],[]]]],true,true,false,0,""]]');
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
CREATE INDEX ix_spend_by_agent_width_start ON spend_by_agent (width, start);
CREATE INDEX ix_spend_by_customer_width_start ON spend_by_customer (width, start);
CREATE INDEX ix_sessions_changed ON sessions (changed_at) WHERE changed_at IS NOT NULL;
CREATE INDEX ix_shares_by_agent_width_start ON shares_by_agent (width, start);
CREATE INDEX ix_shares_by_customer_width_start ON shares_by_customer (width, start);
CREATE INDEX ix_turns_stored_at ON turns (stored_at);
CREATE INDEX ix_turns_time ON turns (time);
CREATE UNIQUE INDEX ix_turns_session_pk_id ON turns (session_pk, id);
CREATE INDEX ix_turns_session_pk_place_position ON turns (session_pk, place, position);
CREATE INDEX ix_turns_live ON turns (id) WHERE history = 0 AND place < 1099511627776;
CREATE INDEX ix_turns_open ON turns (open_since) WHERE open_since IS NOT NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('span_outbox',3);
COMMIT;
