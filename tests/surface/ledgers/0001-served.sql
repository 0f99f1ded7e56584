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
INSERT INTO "alerts" VALUES('ab579ec86c0a3b02','daily','spend','1798222500 agent:coder','agent:coder','agent','coder',NULL,'coder',NULL,NULL,'firing',NULL,'100',0,1,'money',2000000000,2000000000,10000000,1798222500.0,1798308900.0,NULL,1.79827423803622269632e+09,1.79827423644225811954e+09,NULL,1798308900.0,NULL,'{"unpriced_tokens":0,"last_level":"100","period":"day"}');
INSERT INTO "alerts" VALUES('c037045adf29b646','daily','spend','1798222500 agent:quiet','agent:quiet','agent','quiet',NULL,'quiet',NULL,NULL,'firing',NULL,'100',0,1,'money',18000000,18000000,10000000,1798222500.0,1798308900.0,NULL,1.79827423803622269632e+09,1.79827423644225811954e+09,NULL,1798308900.0,NULL,'{"unpriced_tokens":0,"last_level":"100","period":"day"}');
INSERT INTO "alerts" VALUES('ca860fb7e4afef8d','hourly','spend','agent:coder','agent:coder','agent','coder',NULL,'coder',NULL,NULL,'firing',NULL,'100',0,1,'money',2000000000,2000000000,10000000,NULL,NULL,3600.0,1.79827423803622269632e+09,1.79827423644225811954e+09,NULL,0.0,NULL,'{"unpriced_tokens":0,"last_level":"100"}');
INSERT INTO "alerts" VALUES('dd7db9cc4d9f3921','hourly','spend','agent:quiet','agent:quiet','agent','quiet',NULL,'quiet',NULL,NULL,'firing',NULL,'100',0,1,'money',18000000,18000000,10000000,NULL,NULL,3600.0,1.79827423803622269632e+09,1.79827423644225811954e+09,NULL,0.0,NULL,'{"unpriced_tokens":0,"last_level":"100"}');
INSERT INTO "alerts" VALUES('139b1669b2648d3e','vip','spend','1796062500 all','all','all','',NULL,NULL,NULL,NULL,'firing',NULL,'100',0,1,'money',2000000000,2000000000,1000000000,1796062500.0,1798740900.0,NULL,1.79827423803622269632e+09,1.79827423644225811954e+09,NULL,1798740900.0,NULL,'{"unpriced_tokens":0,"last_level":"100","period":"month"}');
INSERT INTO "alerts" VALUES('70b6c5d41f55b029','ever','spend','customer:ada','customer:ada','customer','ada',NULL,NULL,NULL,NULL,'firing',NULL,'100',0,1,'money',6000000000,6000000000,5000000000,NULL,NULL,NULL,1.79827423803622269632e+09,1.79827423644225811954e+09,NULL,1.79827783644225811963e+09,NULL,'{"unpriced_tokens":0,"last_level":"100"}');
INSERT INTO "alerts" VALUES('bb6232687506c78f','cap','spend','session:push/mixed','session:push/mixed','session','mixed','push','coder','mixed',2,'firing',NULL,'100',0,1,'money',4000000000,4000000000,10000000,NULL,NULL,NULL,1.79827423803622269632e+09,1.79827423644225811954e+09,NULL,1.79827783644225811963e+09,NULL,'{"unpriced_tokens":0,"last_level":"100"}');
INSERT INTO "alerts" VALUES('421f5dbaba8d1e2f','cap','spend','session:push/hushed','session:push/hushed','session','hushed','push','quiet','hushed',3,'firing',NULL,'100',0,1,'money',18000000,18000000,10000000,NULL,NULL,NULL,1.79827423803622269632e+09,1.79827423644225811954e+09,NULL,1.79827783644225811963e+09,NULL,'{"unpriced_tokens":0,"last_level":"100"}');
INSERT INTO "alerts" VALUES('0e5c1a4f8b30afe7','growth','prompt_growth','session:push/new','session:push/new','session','new','push','fresh','new',4,'firing',NULL,'100',0,1,'tokens',16666,16666,500,NULL,NULL,NULL,1.79827423803622269632e+09,1.79827423644225811954e+09,NULL,1.79827783644225811963e+09,NULL,'{"first":2000,"last":52000,"turns":3,"model":"acme:new"}');
INSERT INTO "alerts" VALUES('09390eb314eedc1d','unpriced_usage','unpriced_usage','push model:acme:new','model:acme:new','model','acme:new','push',NULL,NULL,NULL,'firing',NULL,'100',0,1,'tokens',158000,158000,NULL,NULL,NULL,NULL,1.79827423803622269632e+09,1798274220.0,NULL,0.0,NULL,'{}');
INSERT INTO "alerts" VALUES('db7d4c2429556764','tools','finding','oversized_result push tool:push/dump','tool:push/dump','tool','dump','push','fresh','new',4,'firing',NULL,'100',0,1,'findings',1,1,NULL,NULL,NULL,NULL,1.79827423803622269632e+09,1.79827423644225811954e+09,NULL,1.79827783644225811963e+09,NULL,'{"finding":["oversized_result","dump",50000,1000,null,{"lifespan":"session","loop":1}]}');
INSERT INTO "alerts" VALUES('650532326085bcd9','tools','finding','replay_growth push tool:push/dump','tool:push/dump','tool','dump','push','fresh','new',4,'firing',NULL,'100',0,1,'findings',1,1,NULL,NULL,NULL,NULL,1.79827423803622269632e+09,1.79827423644225811954e+09,NULL,1.79827783644225811963e+09,NULL,'{"finding":["replay_growth","dump",49700,1000,null,{"prompt_tokens":52000,"first_turn":2,"tool_1":"dump","tokens_1":50000,"loop":1}]}');
INSERT INTO "alerts" VALUES('a4055b33d42a1a49','daily','spend','1798222500 agent:Support','agent:Support','agent','Support',NULL,'Support',NULL,NULL,'firing',NULL,'100',0,1,'money',37957300,37957300,10000000,1798222500.0,1798308900.0,NULL,1.79827424002353477476e+09,1.79827423658859491348e+09,NULL,1798308900.0,NULL,'{"unpriced_tokens":0,"last_level":"100","period":"day"}');
INSERT INTO "alerts" VALUES('13f129bd0287fb30','hourly','spend','agent:Support','agent:Support','agent','Support',NULL,'Support',NULL,NULL,'firing',NULL,'100',0,1,'money',37957300,37957300,10000000,NULL,NULL,3600.0,1.79827424002353477476e+09,1.79827423658859491348e+09,NULL,0.0,NULL,'{"unpriced_tokens":0,"last_level":"100"}');
INSERT INTO "alerts" VALUES('7ae15fc6e32ba3bf','cap','spend','session:main/zuZQfZvTdj','session:main/zuZQfZvTdj','session','zuZQfZvTdj','main','Support','zuZQfZvTdj',5,'firing',NULL,'100',0,1,'money',37957300,37957300,10000000,NULL,NULL,NULL,1.79827424002353477476e+09,1.79827423658859491348e+09,NULL,1.79827783658859491344e+09,NULL,'{"unpriced_tokens":0,"last_level":"100"}');
INSERT INTO "alerts" VALUES('4a782f7f55b4bd86','tools','finding','oversized_result main tool:main/local:report','tool:main/local:report','tool','local:report','main','Support','zuZQfZvTdj',5,'firing',NULL,'100',0,1,'findings',1,1,NULL,NULL,NULL,NULL,1.79827424002353477476e+09,1.79827423658689808851e+09,NULL,1.79827783658689808847e+09,NULL,'{"finding":["oversized_result","local:report",3400,1000,null,{"lifespan":"session"}]}');
INSERT INTO "alerts" VALUES('5f74b706554d1143','tools','finding','replay_growth main tool:main/local:report','tool:main/local:report','tool','local:report','main','Support','zuZQfZvTdj',5,'firing',NULL,'100',0,1,'findings',1,1,NULL,NULL,NULL,NULL,1.79827424002353477476e+09,1.7982742365879349709e+09,NULL,1.79827783658793497086e+09,NULL,'{"finding":["replay_growth","local:report",2949,1000,2271100,{"prompt_tokens":6075,"first_turn":2,"tool_1":"local:report","tokens_1":3400}]}');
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
INSERT INTO "charges" VALUES(1,2,2,1.79827423644225811954e+09,'','acme:large',1,1000000,0,0,0,0,0,2000000000,'prices',0);
INSERT INTO "charges" VALUES(2,3,1,1.79827423644225811954e+09,'','acme:large',1,9000,0,0,0,0,0,18000000,'prices',0);
INSERT INTO "charges" VALUES(3,4,1,1.79827423644225811954e+09,'','acme:new',1,2000,0,0,0,0,0,NULL,'unpriced',0);
INSERT INTO "charges" VALUES(4,4,2,1.79827423644225811954e+09,'','acme:new',1,52000,0,0,0,0,0,NULL,'unpriced',0);
INSERT INTO "charges" VALUES(5,4,3,1.79827423644225811954e+09,'','acme:new',1,52000,0,0,0,0,0,NULL,'unpriced',0);
INSERT INTO "charges" VALUES(6,4,4,1.79827423644225811954e+09,'','acme:new',1,52000,0,0,0,0,0,NULL,'unpriced',0);
INSERT INTO "charges" VALUES(7,5,1,1.79827423658558392519e+09,'openai','gpt-4.1-mini',1,2424,0,0,0,40,0,1033600,'reported',0);
INSERT INTO "charges" VALUES(8,5,1,1.79827423658558392519e+09,'anthropic','claude-sonnet-4-5',1,2424,0,2424,0,67,0,10095000,'reported',0);
INSERT INTO "charges" VALUES(9,5,2,1.79827423658689808851e+09,'openai','gpt-4.1-mini',1,2514,2424,0,0,40,0,342400,'reported',0);
INSERT INTO "charges" VALUES(10,5,2,1.79827423658689808851e+09,'anthropic','claude-sonnet-4-5',2,8428,4938,3490,0,163,0,17013900,'reported',0);
INSERT INTO "charges" VALUES(11,5,3,1.7982742365879349709e+09,'openai','gpt-4.1-mini',1,6075,2514,0,0,40,0,1739800,'reported',0);
INSERT INTO "charges" VALUES(12,5,3,1.7982742365879349709e+09,'anthropic','claude-sonnet-4-5',1,6075,5914,161,0,68,0,3397950,'reported',0);
INSERT INTO "charges" VALUES(13,5,4,1.79827423658859491348e+09,'openai','gpt-4.1-mini',1,6186,6075,0,0,40,0,715900,'reported',0);
INSERT INTO "charges" VALUES(14,5,4,1.79827423658859491348e+09,'anthropic','claude-sonnet-4-5',1,6186,6075,111,0,92,0,3618750,'reported',0);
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
INSERT INTO "deliveries" VALUES('ab579ec86c0a3b02','ops','daily','sent',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,1,0,1.7982742383458993435e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('ab579ec86c0a3b02','hook','daily','sent',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,1,1,1.79827423832699275019e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('c037045adf29b646','ops','daily','silenced',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,0,0,NULL,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('c037045adf29b646','hook','daily','silenced',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,0,0,NULL,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('ca860fb7e4afef8d','ops','hourly','sent',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,1,1,1.79827423842413735392e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('ca860fb7e4afef8d','hook','hourly','sent',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,1,1,1.79827423840730810165e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('dd7db9cc4d9f3921','ops','hourly','silenced',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,0,0,NULL,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('dd7db9cc4d9f3921','hook','hourly','silenced',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,0,0,NULL,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('139b1669b2648d3e','ops','vip','sent',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,1,0,1.79827423849041366575e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('139b1669b2648d3e','hook','vip','sent',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,1,1,1.79827423849469423297e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('70b6c5d41f55b029','ops','ever','sent',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,1,0,1.79827423837139153484e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('70b6c5d41f55b029','hook','ever','sent',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,1,1,1.79827423836547088623e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('bb6232687506c78f','ops','cap','sent',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,1,0,1.79827423831159043318e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('bb6232687506c78f','hook','cap','sent',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,1,1,1.79827423830152750014e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('421f5dbaba8d1e2f','ops','cap','silenced',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,0,0,NULL,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('421f5dbaba8d1e2f','hook','cap','silenced',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,0,0,NULL,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('0e5c1a4f8b30afe7','ops','growth','sent',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,1,0,1.79827423839015579226e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('0e5c1a4f8b30afe7','hook','growth','sent',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,1,1,1.79827423838644981377e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('09390eb314eedc1d','ops','unpriced_usage','sent',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,1,1,1.79827423846490311622e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('09390eb314eedc1d','hook','unpriced_usage','sent',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,1,1,1.79827423847099614143e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('db7d4c2429556764','ops','tools','sent',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,1,0,1.79827423844766402238e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('db7d4c2429556764','hook','tools','sent',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,1,1,1.79827423845643734933e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('650532326085bcd9','ops','tools','sent',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,1,0,1.79827423844766402238e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('650532326085bcd9','hook','tools','sent',1.79827423803622269632e+09,1.79836063803622269634e+09,0,0,1,1,1.79827423844014310837e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('a4055b33d42a1a49','ops','daily','sent',1.79827424002353477476e+09,1.79836064002353477478e+09,0,0,1,0,1.7982742403134083748e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('a4055b33d42a1a49','hook','daily','sent',1.79827424002353477476e+09,1.79836064002353477478e+09,0,0,1,1,1.79827424030741190915e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('13f129bd0287fb30','ops','hourly','sent',1.79827424002353477476e+09,1.79836064002353477478e+09,0,0,1,1,1.79827424033065176017e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('13f129bd0287fb30','hook','hourly','sent',1.79827424002353477476e+09,1.79836064002353477478e+09,0,0,1,1,1.79827424032937026026e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('7ae15fc6e32ba3bf','ops','cap','sent',1.79827424002353477476e+09,1.79836064002353477478e+09,0,0,1,0,1798274240.28971,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('7ae15fc6e32ba3bf','hook','cap','sent',1.79827424002353477476e+09,1.79836064002353477478e+09,0,0,1,1,1.79827424028869295121e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('4a782f7f55b4bd86','ops','tools','sent',1.79827424002353477476e+09,1.79836064002353477478e+09,0,0,1,0,1.79827424034754180907e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('4a782f7f55b4bd86','hook','tools','sent',1.79827424002353477476e+09,1.79836064002353477478e+09,0,0,1,1,1.79827424034403753278e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('5f74b706554d1143','ops','tools','sent',1.79827424002353477476e+09,1.79836064002353477478e+09,0,0,1,0,1.79827424034754180907e+09,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES('5f74b706554d1143','hook','tools','sent',1.79827424002353477476e+09,1.79836064002353477478e+09,0,0,1,1,1.79827424035693192484e+09,NULL,NULL,NULL);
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
INSERT INTO "destinations" VALUES('ops',0,0,0,0,0.0,0.0,NULL,NULL,'{"tools":1798274240.3475418}');
INSERT INTO "destinations" VALUES('hook',0,0,0,0,0.0,0.0,NULL,NULL,'{"tools":1798274240.356932}');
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
INSERT INTO "exports" VALUES('traces',0,0,0,NULL,1.79827423703168606762e+09,'The OTLP receiver 127.0.0.1:9 is not taking traces: the connection was refused.');
CREATE TABLE finding_totals (
	server TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	count BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_finding_totals PRIMARY KEY (server, kind, tool)
);
INSERT INTO "finding_totals" VALUES('push','context_limit','',2);
INSERT INTO "finding_totals" VALUES('push','oversized_result','dump',1);
INSERT INTO "finding_totals" VALUES('push','replay_growth','dump',1);
INSERT INTO "finding_totals" VALUES('main','oversized_result','local:report',1);
INSERT INTO "finding_totals" VALUES('main','replay_growth','local:report',1);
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
INSERT INTO "findings" VALUES(1,'push',4,2,1.79827423644225811954e+09,'oversized_result','dump',50000,1000,NULL,'{"lifespan":"session","loop":1}',1);
INSERT INTO "findings" VALUES(2,'push',4,3,1.79827423644225811954e+09,'replay_growth','dump',49700,1000,NULL,'{"prompt_tokens":52000,"first_turn":2,"tool_1":"dump","tokens_1":50000,"loop":1}',1);
INSERT INTO "findings" VALUES(3,'main',5,2,1.79827423658689808851e+09,'oversized_result','local:report',3400,1000,NULL,'{"lifespan":"session"}',1);
INSERT INTO "findings" VALUES(4,'main',5,3,1.7982742365879349709e+09,'replay_growth','local:report',2949,1000,2271100,'{"prompt_tokens":6075,"first_turn":2,"tool_1":"local:report","tokens_1":3400}',1);
CREATE TABLE label_values (
	server TEXT NOT NULL, 
	label TEXT NOT NULL, 
	value TEXT NOT NULL, 
	CONSTRAINT pk_label_values PRIMARY KEY (server, label, value)
)
 WITHOUT ROWID

;
INSERT INTO "label_values" VALUES('main','agent','Support');
INSERT INTO "label_values" VALUES('main','model','claude-sonnet-4-5');
INSERT INTO "label_values" VALUES('main','model','gpt-4.1-mini');
INSERT INTO "label_values" VALUES('main','provider','anthropic');
INSERT INTO "label_values" VALUES('main','provider','openai');
INSERT INTO "label_values" VALUES('main','tool','local:report');
INSERT INTO "label_values" VALUES('push','agent','coder');
INSERT INTO "label_values" VALUES('push','agent','fresh');
INSERT INTO "label_values" VALUES('push','agent','quiet');
INSERT INTO "label_values" VALUES('push','model','acme:large');
INSERT INTO "label_values" VALUES('push','model','acme:new');
INSERT INTO "label_values" VALUES('push','tool','dump');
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
INSERT INTO "metric_totals" VALUES('turnmeter.cost','["main","Support","anthropic","claude-sonnet-4-5"]',0,1.79827423815099048621e+09,34125600);
INSERT INTO "metric_totals" VALUES('turnmeter.cost','["main","Support","openai","gpt-4.1-mini"]',0,1.79827423815099048621e+09,3831700);
INSERT INTO "metric_totals" VALUES('turnmeter.cost','["push","coder","","acme:large"]',0,1.79827423359198546406e+09,2000000000);
INSERT INTO "metric_totals" VALUES('turnmeter.cost','["push","quiet","","acme:large"]',0,1.79827423644328546529e+09,18000000);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["main","cache_break",""]',0,1.79827423815099048621e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["main","context_limit",""]',0,1.79827423815099048621e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["main","demoted_result","local:report"]',0,1.79827423815099048621e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["main","oversized_result","local:report"]',0,1.79827423815099048621e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["main","payload_cap","local:report"]',0,1.79827423815099048621e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["main","replay_growth","local:report"]',0,1.79827423815099048621e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["main","tool_error","local:report"]',0,1.79827423815099048621e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["main","tool_timeout","local:report"]',0,1.79827423815099048621e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["push","cache_break",""]',0,1.79827423359198546406e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["push","context_limit",""]',0,1.79827423359198546406e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["push","demoted_result","dump"]',0,1.79827423644328546529e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["push","oversized_result","dump"]',0,1.79827423644328546529e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["push","payload_cap","dump"]',0,1.79827423644328546529e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["push","replay_growth","dump"]',0,1.79827423644328546529e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["push","tool_error","dump"]',0,1.79827423644328546529e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.findings','["push","tool_timeout","dump"]',0,1.79827423644328546529e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.replay_cost','["main","local:report"]',0,1.79827423815099048621e+09,3862850);
INSERT INTO "metric_totals" VALUES('turnmeter.replay_cost','["push","dump"]',0,1.79827423644328546529e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.replayed_tokens','["main","local:report"]',0,1.79827423815099048621e+09,13600);
INSERT INTO "metric_totals" VALUES('turnmeter.replayed_tokens','["push","dump"]',0,1.79827423644328546529e+09,100000);
INSERT INTO "metric_totals" VALUES('turnmeter.requests','["main","Support","anthropic","claude-sonnet-4-5"]',0,1.79827423815099048621e+09,5);
INSERT INTO "metric_totals" VALUES('turnmeter.requests','["main","Support","openai","gpt-4.1-mini"]',0,1.79827423815099048621e+09,4);
INSERT INTO "metric_totals" VALUES('turnmeter.requests','["push","coder","","acme:large"]',0,1.79827423359198546406e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.requests','["push","fresh","","acme:new"]',0,1.79827423644328546529e+09,4);
INSERT INTO "metric_totals" VALUES('turnmeter.requests','["push","quiet","","acme:large"]',0,1.79827423644328546529e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["main","Support","anthropic","claude-sonnet-4-5","cache_read"]',0,1.79827423815099048621e+09,16927);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["main","Support","anthropic","claude-sonnet-4-5","cache_write"]',0,1.79827423815099048621e+09,6186);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["main","Support","anthropic","claude-sonnet-4-5","output"]',0,1.79827423815099048621e+09,390);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["main","Support","anthropic","claude-sonnet-4-5","uncached_input"]',0,1.79827423815099048621e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["main","Support","openai","gpt-4.1-mini","cache_read"]',0,1.79827423815099048621e+09,11013);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["main","Support","openai","gpt-4.1-mini","cache_write"]',0,1.79827423815099048621e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["main","Support","openai","gpt-4.1-mini","output"]',0,1.79827423815099048621e+09,160);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["main","Support","openai","gpt-4.1-mini","uncached_input"]',0,1.79827423815099048621e+09,6186);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["push","coder","","acme:large","cache_read"]',0,1.79827423359198546406e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["push","coder","","acme:large","cache_write"]',0,1.79827423359198546406e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["push","coder","","acme:large","output"]',0,1.79827423359198546406e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["push","coder","","acme:large","uncached_input"]',0,1.79827423359198546406e+09,1000000);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["push","fresh","","acme:new","cache_read"]',0,1.79827423644328546529e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["push","fresh","","acme:new","cache_write"]',0,1.79827423644328546529e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["push","fresh","","acme:new","output"]',0,1.79827423644328546529e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["push","fresh","","acme:new","uncached_input"]',0,1.79827423644328546529e+09,158000);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["push","quiet","","acme:large","cache_read"]',0,1.79827423644328546529e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["push","quiet","","acme:large","cache_write"]',0,1.79827423644328546529e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["push","quiet","","acme:large","output"]',0,1.79827423644328546529e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.tokens','["push","quiet","","acme:large","uncached_input"]',0,1.79827423644328546529e+09,9000);
INSERT INTO "metric_totals" VALUES('turnmeter.tool.result_tokens','["main","local:report","session"]',0,1.79827423815099048621e+09,3400);
INSERT INTO "metric_totals" VALUES('turnmeter.tool.result_tokens','["main","local:report","session"]',7,1.79827423815099048621e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.tool.result_tokens','["push","dump","session"]',0,1.79827423644328546529e+09,50000);
INSERT INTO "metric_totals" VALUES('turnmeter.tool.result_tokens','["push","dump","session"]',10,1.79827423644328546529e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cached_ratio','["main","Support"]',0,1.79827423815099048621e+09,2348539132);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cached_ratio','["main","Support"]',1,1.79827423815099048621e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cached_ratio','["main","Support"]',8,1.79827423815099048621e+09,2);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cached_ratio','["main","Support"]',12,1.79827423815099048621e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cached_ratio','["push","coder"]',0,1.79827423359198546406e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cached_ratio','["push","coder"]',1,1.79827423644328546529e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cached_ratio','["push","fresh"]',0,1.79827423644328546529e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cached_ratio','["push","fresh"]',1,1.79827423644328546529e+09,4);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cached_ratio','["push","quiet"]',0,1.79827423644328546529e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cached_ratio','["push","quiet"]',1,1.79827423644328546529e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cost','["main","Support"]',0,1.79827423815099048621e+09,37957300);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cost','["main","Support"]',4,1.79827423815099048621e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cost','["main","Support"]',5,1.79827423815099048621e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cost','["main","Support"]',6,1.79827423815099048621e+09,2);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cost','["push","coder"]',0,1.79827423359198546406e+09,2000000000);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cost','["push","coder"]',12,1.79827423644328546529e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cost','["push","fresh"]',0,1.79827423644328546529e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cost','["push","quiet"]',0,1.79827423644328546529e+09,18000000);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.cost','["push","quiet"]',6,1.79827423644328546529e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.input_tokens','["main","Support"]',0,1.79827423815099048621e+09,40312);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.input_tokens','["main","Support"]',5,1.79827423815099048621e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.input_tokens','["main","Support"]',6,1.79827423815099048621e+09,3);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.input_tokens','["push","coder"]',0,1.79827423359198546406e+09,1000000);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.input_tokens','["push","coder"]',12,1.79827423644328546529e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.input_tokens','["push","fresh"]',0,1.79827423644328546529e+09,158000);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.input_tokens','["push","fresh"]',3,1.79827423644328546529e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.input_tokens','["push","fresh"]',8,1.79827423644328546529e+09,3);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.input_tokens','["push","quiet"]',0,1.79827423644328546529e+09,9000);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.input_tokens','["push","quiet"]',6,1.79827423644328546529e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.output_tokens','["main","Support"]',0,1.79827423815099048621e+09,550);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.output_tokens','["main","Support"]',4,1.79827423815099048621e+09,3);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.output_tokens','["main","Support"]',5,1.79827423815099048621e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.output_tokens','["push","coder"]',0,1.79827423359198546406e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.output_tokens','["push","coder"]',1,1.79827423644328546529e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.output_tokens','["push","fresh"]',0,1.79827423644328546529e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.output_tokens','["push","fresh"]',1,1.79827423644328546529e+09,4);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.output_tokens','["push","quiet"]',0,1.79827423644328546529e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.turn.output_tokens','["push","quiet"]',1,1.79827423644328546529e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turns','["main","Support"]',0,1.79827423815099048621e+09,4);
INSERT INTO "metric_totals" VALUES('turnmeter.turns','["push","coder"]',0,1.79827423359198546406e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.turns','["push","fresh"]',0,1.79827423644328546529e+09,4);
INSERT INTO "metric_totals" VALUES('turnmeter.turns','["push","quiet"]',0,1.79827423644328546529e+09,1);
INSERT INTO "metric_totals" VALUES('turnmeter.unpriced_tokens','["main","Support","anthropic","claude-sonnet-4-5"]',0,1.79827423815099048621e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.unpriced_tokens','["main","Support","openai","gpt-4.1-mini"]',0,1.79827423815099048621e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.unpriced_tokens','["push","coder","","acme:large"]',0,1.79827423359198546406e+09,0);
INSERT INTO "metric_totals" VALUES('turnmeter.unpriced_tokens','["push","fresh","","acme:new"]',0,1.79827423644328546529e+09,158000);
INSERT INTO "metric_totals" VALUES('turnmeter.unpriced_tokens','["push","quiet","","acme:large"]',0,1.79827423644328546529e+09,0);
CREATE TABLE properties (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	CONSTRAINT pk_properties PRIMARY KEY (name)
);
INSERT INTO "properties" VALUES('currency','USD');
INSERT INTO "properties" VALUES('instance_id','76719f6f-7a23-458b-aa6b-83e71c09bdf5');
INSERT INTO "properties" VALUES('alerts_version','3');
CREATE TABLE retired_turns (
	session_pk BIGINT NOT NULL, 
	id_digest BIGINT NOT NULL, 
	CONSTRAINT pk_retired_turns PRIMARY KEY (session_pk, id_digest)
)
 WITHOUT ROWID

;
INSERT INTO "retired_turns" VALUES(1,-5452892815181190505);
INSERT INTO "retired_turns" VALUES(2,-5480423048651869121);
CREATE TABLE rules (
	name TEXT NOT NULL, 
	basis TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	budget_use DOUBLE, 
	CONSTRAINT pk_rules PRIMARY KEY (name)
);
INSERT INTO "rules" VALUES('daily','[["kind","spend"],["limit",10000000],["per","agent"],["period","day"],["timezone","Asia/Kathmandu"]]','[["kind","spend"],["limit",10000000],["per","agent"],["period","day"],["timezone","Asia/Kathmandu"]]',200.0);
INSERT INTO "rules" VALUES('hourly','[["kind","spend"],["limit",10000000],["per","agent"],["window",3600.0]]','[["kind","spend"],["limit",10000000],["per","agent"],["window",3600.0]]',200.0);
INSERT INTO "rules" VALUES('vip','[["kind","spend"],["limit",1000000000],["match",{"label":["vip"]}],["per","all"],["period","month"],["timezone","Asia/Kathmandu"]]','[["kind","spend"],["limit",1000000000],["match",{"label":["vip"]}],["per","all"],["period","month"],["timezone","Asia/Kathmandu"]]',2.0);
INSERT INTO "rules" VALUES('ever','[["kind","spend"],["limit",5000000000],["per","customer"]]','[["kind","spend"],["levels",["100","150"]],["limit",5000000000],["per","customer"]]',1.2);
INSERT INTO "rules" VALUES('cap','[["kind","spend"],["limit",10000000],["per","session"]]','[["kind","spend"],["limit",10000000],["per","session"]]',400.0);
INSERT INTO "rules" VALUES('growth','[["kind","prompt_growth"],["tokens_per_turn",500]]','[["kind","prompt_growth"],["tokens_per_turn",500]]',NULL);
INSERT INTO "rules" VALUES('tools','[["kind","finding"]]','[["kind","finding"]]',NULL);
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
INSERT INTO "servers" VALUES('push',1.79827423359198546406e+09,8,8,3167000,0,0,0,6018000000,0,0,0,4,158000,0,0,0,100000,0,4,0,0,NULL,NULL,NULL,NULL,0,0,0,0,NULL,NULL,0.0,NULL);
INSERT INTO "servers" VALUES('main',1.79827423611131048198e+09,4,9,40312,27940,6186,550,37957300,37957300,0,0,8,0,0,0,0,13600,3862850,1,0,0,'parlant4','record',1.79827424813080835337e+09,NULL,0,0,1,1,NULL,1.7982742464462511539e+09,0.0,'{"watermark":1798274236.588595,"cursor":null,"history_read":true,"retry":{}}');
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
INSERT INTO "sessions" VALUES(1,'push','gone','coder','coder','ada','["eu","vip"]',1.78963423228389573093e+09,1.78963423228389573093e+09,1,1,1000000,0,0,0,2000000000,0,0,0,1,0,0,0,0,0,0,'{"context_limit":1}','{"state":[true,1789634232.2838957,0,0],"baselines":[["acme:large",1000000,1000100,0,0,1000000,0,0,1789634232,null,null,"",0,[1000000,0,0],[0,0,0],[true,false,false]]]}',1,1,0,0,NULL);
INSERT INTO "sessions" VALUES(2,'push','mixed','coder','coder','ada','["eu","vip"]',1.78963423228389573093e+09,1.79827423644225811954e+09,2,2,2000000,0,0,0,4000000000,0,0,0,2,0,0,0,0,0,0,'{"context_limit":1}','{"state":[true,1798274236.4422581,0,0],"baselines":[["acme:large",1000000,1000100,0,0,1000000,0,0,1798274236,null,null,"",0,[1000000,0,0],[0,0,0],[true,false,false]]]}',2,1,0,0,NULL);
INSERT INTO "sessions" VALUES(3,'push','hushed','quiet','quiet','','[]',1.79827423644225811954e+09,1.79827423644225811954e+09,1,1,9000,0,0,0,18000000,0,0,0,1,0,0,0,0,0,0,'{}','{"state":[true,1798274236.4422581,0,0],"baselines":[["acme:large",9000,9100,0,0,9000,0,0,1798274236,null,null,"",0,[9000,0,0],[0,0,0],[false,false,false]]]}',1,0,0,0,NULL);
INSERT INTO "sessions" VALUES(4,'push','new','fresh','fresh','','[]',1.79827423644225811954e+09,1.79827423644225811954e+09,4,4,158000,0,0,0,0,0,0,0,0,158000,0,0,0,100000,0,'{"oversized_result":1,"replay_growth":1}','{"state":[true,1798274236.4422581,0,0],"holdings":[["dump",2,50000,50000,1,2,100000,null,true]],"additions":[[1798274236.4422581,"dump",50000]],"baselines":[["acme:new",2000,52100,50000,0,52000,0,50000,1798274236,null,null,"",0,[52000,0,0],[450000,0,0],[false,false,false]]]}',4,0,0,0,NULL);
INSERT INTO "sessions" VALUES(5,'main','zuZQfZvTdj','Support','a1','','[]',1.79827423658541607856e+09,1.79827423658859491348e+09,4,9,40312,27940,6186,550,37957300,37957300,0,0,8,0,0,0,0,13600,3862850,'{"oversized_result":1,"replay_growth":1}','{"state":[false,4,0,0],"holdings":[["local:report",2,3400,3400,1,4,13600,3862850,true]],"additions":[[2,"local:report",3400]],"baselines":[["anthropic:claude-sonnet-4-5",814,3270,0,0,4214,2469,0,1798274237,null,null,"",0,[],[],[]],["openai:gpt-4.1-mini",2424,6335,3400,0,6186,6075,0,1798274237,null,null,"",0,[],[],[]]]}',4,0,21,0,'1798274236.588595');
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
INSERT INTO "signals" VALUES(1,'main','23a7711a8133287637ebdcd9e87a1613',2740636553103064456,1.79827423658697867388e+09,NULL,0);
INSERT INTO "signals" VALUES(2,'main','cca5a5a19e4d6e3c1846d424c17c6279',-931620022151802847,1.79827423658742856973e+09,NULL,0);
INSERT INTO "signals" VALUES(3,'main','cca5a5a19e4d6e3c1846d424c17c6279',-761206419854321803,1.79827423658765125271e+09,NULL,0);
INSERT INTO "signals" VALUES(4,'main','cca5a5a19e4d6e3c1846d424c17c6279',4271570373522920000,1.79827423658776640886e+09,NULL,0);
INSERT INTO "signals" VALUES(5,'main','9a164106cf6a659eb4862b21fb97d435',5321827195354219202,1.79827423658833503725e+09,NULL,0);
INSERT INTO "signals" VALUES(6,'main','12e0c8b2bad640fb19488dec4f65d4d9',-4005922947041701349,1.79827423659415650374e+09,NULL,0);
CREATE TABLE silences (
	id TEXT NOT NULL, 
	rule TEXT, 
	subject TEXT, 
	comment TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	CONSTRAINT pk_silences PRIMARY KEY (id)
);
INSERT INTO "silences" VALUES('dfd88124',NULL,'agent:quiet','',1.79827423643134880065e+09,1.79836063643134880067e+09);
CREATE TABLE span_outbox (
	pk INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	queued DOUBLE NOT NULL, 
	oldest DOUBLE NOT NULL, 
	newest DOUBLE NOT NULL, 
	spans INTEGER NOT NULL, 
	size INTEGER NOT NULL, 
	payload BLOB NOT NULL
);
INSERT INTO "span_outbox" VALUES(1,1.79827423644328546529e+09,1.79827423644225811954e+09,1.79827423644225811954e+09,13,8777,X'7801ED596D6C535518A6EBC6BA938D76870FCB86F3ACC080326AC7F7878B5B507F5C15081FD1104277DB7BBADEACBDB7DC8F6D25C128610449F881C8879A1809084A6242D468504C16BF8828428C3131089A1883C1AF3F4AFC63F03DF7F6E3B6B76B03633027FBB3A6E739EF39F7DCE73CEFF3BEC57BAA90E7DBC776BF41963EF1D7F68B5DF4FAB6A695D8D571FEC597E6D5AF0B2D5B73E2873F7E1CFCD3DB99F9C035A329DD540AF16220224BBD5451794D94A58028E06A549510FBA9C04D43F569080FFFB580C427281B8DC80255B806E4D174454A508D2A01952A10038F4795495D8DF9B128F5CA3D3464CC23063EE8E066A1C9E97872922AE67A46CC09A8D63A0142BBF3163637652EDB8426E7968DE8AA2627607D405421272FF0DC5CE4CD8DAB5455D953C5F9308DABD8EDAF4395A882EA08C0BD62926B4438078EE88A42A5488A45DAB0EE216E2AAACF0DB24F6C15989E6C8379964D1843929E08C30154782BB87BD13D05F314BA45A7AAA6C2B0839B8E1A0B864529A96B210D0E4C5271A57770473BD782480128C2476234A4505EC8202BBCE3E0489B8BE2FA1451A356A00F4D2B00CABA665996059B6DDB99B1A81032DE15AE691E97FEE3089A58102D22AB5A0ED1818F5716E3E3EFA776075B5E58DFE8CB3273447968A7BDDF1D89F11AE12309BA3CCE2BDD34E8E4EE1B8A96C06686862D4E4AD331A9C8BD2290DFBC0A35A85A977A24B94FE2666421E9771D48C02589E35A84726B41200B6DD889856445EC1625EC42E3938A18A16A69467AAD74CD2355339A9ADEA2AEC2A50B14A1941FCDC883E408958F664C988B6616C11AA4B283096AC803DB89D58826E4E852C8944160CA97CDD3179D7EF9990DFAE5AD9EA6EA251BB02BB562D562EC7EDD697F859C6F48E582638C81FC9490AE2DBA48B51B902E033F7CE93297BD29B5D952526D1CE5D4C667BBD379D4707A5F7BE43F2B362BBE5FBDE7A0F4DC8386D8D829F4D5F3673A3E759FDAECCB926964A963A7EA58551B524A6D0C4A8D32B1C932E543109BC64303BF2E9E7D69EDB9F6274FBCF3F7D955D875F4B3DA8F377F1038697F83901C86B249E01224DA37A4498A2A548DDD80D218F8E12B8DB9EC4D298D142CE56B86AF3417DCA35D6966A2A65C9E629F02BA64E4E5ACE7727A2FB8F1405112FDB266D33EFFCA4B9A2F4BA711248F9DA9FEBA9CB3015EDE225FE31BC2D720E4327C0DBB01D387723500CA9CDFCDFA9A324A0394BA734A83DF76214F7BB57070577B6DCB957F962FBFBA69D9FDD8957CAAFF2D7E4EE77EFB2B1A413E14545CA3404C4ADA96E11749AF1C708E76356929AB26955EF6186DB67A312A4A822875AB788A7F12C2C823B3FA5CDC4AA112A3AA1ED736BEE7ACC914F2D852A4A6E735B4A229391D4B7F19E881A0B848B006520CADC9729C95F3829E4802C2525367E265EBD50B3B9D0D4DD667C820E26242D4B0D3FB7375C36147314084D7558A071C68BBA38B2DD44514CA364E05B228D81A0C0689B9482B612740B41825464C2247491B1B0F90F5F09D792844D5F8944A44C9C0C544E80C28A956A2CA84C2E41489F3D0A800AC518A9324C346658588500D76F3A21468885A752CF30C51B11F3F8E1E5D6BEC8B44691FC4888A342EA8B029D892222620844AE4B890DE078455E4847513044A44C24B02FB4E0AE09D903EECB271F4EAD90E1F5FFF802F2B20232817766D1A9BE9A34C59CC6EDF1DCC1F5F571423C2B6C9CF5EDBF5FEB12BB78508FE7ADA4F23BAD12B92E3845DC2A0C3CE8E92AD3B6B046678D3CD00A620669F242D23D024B1F6A0D8B07973337DAA4A2F4809A0ACED33868A8B51AA26790943C325DDD183E69CB503C5503D34A9E10A8F035F47C8D33770F8D8DACE6FCEBD7BE64A2ABAF7FC52EC8A6FFFA467427FFFB5220FF77FF2F8F34B797C67B96E42D9DEE5184ACBF6F4ADD0649C4F4116B6A63E2E90C7575634A473878A27FAEB911BD599F342DD8ADCA7C5361E2F9DBBE714CBC646EE2E8C34ECC47D7447F9C4BDB744E2EE45DAC3D095CEE6D418AF12F6901209A7C8C265AD4BB2091C321F745DA1582009E8C843835225820C695123B41FCE14B22F491B80182452353FFB17A4F4DB96A8B926342967A3C271F8F52360B545DC4987D5319800D3D21C70A07D194B034DF692CF43E064D83264BEE1665224C6F75212A65482839DC71AFEEC38DBB2A7AC8A5284B61ADE850F43AF353F782B59B86426F3471A38209256CB59CC16C13E029C60954D73C723E470EC0A3CD8F9DDE7FE034FD7F8B25A7CD7E10CBB401EDD0EE77835F21C1977B5AA0D5D8B6E9A716A010D0BDDD8F5D14F47665DBCFCC59AFF792A5E502A1557DE4DC5E6AFA1A6A328ECCB154FC5E504FBCD2105FB9003EDBFB5823D3F23D8A0C2858ADD16CCAF6E172F1815926DBFA95D75AFAE3EFD9B3BECCBDED9BB923DB625FB5FB067BDC0');
INSERT INTO "span_outbox" VALUES(2,1.79827423815099048621e+09,1.79827423658558392519e+09,1.79827423658859491348e+09,13,9424,X'7801ED9A7F6C1BE519C7B19DB5CEDBAE752E4DE2B8AC7D93B6340D8EF1F9B761935BB53076ACA32D541B512139DFBD8E8FD877EEDD39A94BAB95D11F42A4A2856A155595F1631150B1A165FC31158951B44D15AC034128AB8450A7758809A4168A00ADD2B4E7EEECC43FAEB6A335A9A62CF92327DFF33ECFFBBEFEDEFB7C9EE7425D68408E15CF6F773DECEF1A0A7FFAE1B94F76B63653F6339FFEB22575FAC7ADD1B52DC2377F7FFD4BE7BA3D6383FA0573136A1D20621F2B7838491C22B2C2AA82247A049E5A88D0CE6CEFE644EFD0BDFC83CC32D494B763E1AFEA11D934A11AD1FC7BB2998C24AB8C0B39D4AC2CA6894A648F42647045CD430D695610BB9708E2903448FAF491383FC26B6156A396BC4F29436423B0EE77115A583C8469438B4B82C3EC1A9095A599A5889A8ACA656599885C8EFA16B26DBD670313464D5337B52B6D559D08FBFC6C384CD36C84F6FB7D9170C81F26719EE3A3241266E910ED07AF2D6503C56C3A0E0BB23A2DCC77505BD94D996CCF124555E0B695E9444BCB6E0B6226ABF6A9B001A242D99C9756C19EE3321B8EE592A44F262C5F30B43A6F60BA5087A9DDB02CA8A46068737E4341D41BCB2CA5AC5A14D6EA1C046FE533D3A3F27DFACE538D1D37E47F188C9ACBBC7192A282C5F39F279247DFDC1FA3C64D6586DF685DB37EFEAEC59D93829B0D79558ABABB894BB22A1EC8A83D010FDD931644C16B63965F4D6D2053CD1E96BD24AFB28C2C0D093C085957A31DCD037D8AAC00AB2958E4BF734F5AE2498A02BD16076356140B48DBBB3E491606049142C82E13ED79217C75ED3A8B855D24300BCCB23D3FCBAC020F94A74C5E20866EB4B2C4624A5CA5C69AC46E46AB4C6C7581551A63E42A312ED75817AC69D19472F2A239621F1DB9EDE2A618F5B9A9681677701BDB373FF193EB2E9A565D345C8ACDF2A447914491807C7A82F52867C5A42E4A95B30035B2A29A94A58CC0C1569B8BA719355504FD1F5290BB5E05E907D52DA8AB444286363938F98CB4537A5682986B696EBDB9E6BCEF7DF5F24B7B63D43B76E4F8F3D8D833A31BC5EF3AEF9858796A573C47D9271E729C1DDD38668F26D961231F6E1AFFE99CCD871CC706E1978E92001F227E8E8E04427CC017E0E83017F285A3D5F2A1B57A3EB4D5CE87AF6D050EA89D0F6DCE37A2F526C46797C2F3533D21DA9C6F596A67C45F2F7C79F76B07FE11BB7A467CEEA5BD4F9EFBE3E11843576041421079411C50A8D6EE2588420E49A32B612781844B946C4AED7DC5D658901D55442AF9712E376A9D3A4BF31F7A06C12965E2CCD56566AD4A929E9C5212C7A66E35328F6B397256FA9DC493D32ED7B2E2A51402A784B4A002BE7C32DFF582C5CC8063B30AA1462CE8514B7F71BC7E2C132D1EE1B1DF1DF07AB111CA8DB5FDC06A9260DD35961298767BBD5E0FBE173E33B6082B2A9B53B020EA764941512539E7C68A84090CCEE1140BB409B63A7FE18C669B90642CA8981D00F0F4B8B61427E2C25212C20E2A8AC25BF469E10419061F0981A4780526256385A8E04181692588926121B684FB613E19495448BF87FA2DA4B1CA2305D397F8969313A873F2709915F6A938C0E632FBBCDB0C49B63EF6D193D12CC0CFFE93F79DD99B09C5A8CBA6AA1989FD6BF79F36771CBFEEAA9923F063AD85CF9FAD9B8684DEBC899906FD40569A1EFDC0808EAAC46D733E6731C59FDFDD7EF79EB6D4E11875D86676563D1D132F3CF9651B2077018466E3ACEA6E273B0897D52B5729858B7384D7127DFAC06E83C40A1755BB03C59E00311C79A6D4F29D51B34145561CA08C07343323C34C55D1A75D26469052521214E5F19C4AB4E2FD6709666571F2D303161285D60E5188A240FF84692F29A1B5788324A352568785FA7A01721C6B5D37EFED07C9E82BFB6FEEB872742248D98F1CDCBAF5C4851796470FED3E686C8473DFE3731649A3D08809D0DE109708B1A16094C40391902FEEA313F168980FF883D590D4561D49EB68D17CF5409D480AA7459D3D9A672C75F46852B589F4C65F1DFFCB43BE8FAB10E91FC69F5ABF654136C6AC42CBA6384FBB02C967526C0E007492F60E0561A52E53B3BE7CF9BEE18B5B0F7C702C1E633C25C2D7FCE5814AA19ABB9BD062F46DC37FDF802C0DABC9DE7FDA1A0B1236C3DB3566C0AAE36DB9A76BC6B6FBDA6AB2ED0AB35995ED84EBD52A00FC0B0B3A6EB91DDA7993589A6415AC6D8988E339EC734703D13C0203D442974A24C3380DA706F47214CC4B5894544C76C01705FC8ACB483A2901A4966074051BCBA4476B23EA1CCCC6A14383577A3D5EAFCFAF51738295678489B5C6D89488E229E80D7BCC6A0FE6454B31901B8646E1F0B8058D94170ED0C0ACB6580CBBA745C53EBD66C8E1243B44709C1011F6DED8056DC70B5F84821541E488BB726BDC38BC4AAB3F54A83000FFF513DCC36C2A3EC28DA95E83CAA1F2E4E72EBEB86BDBEA451F754EE680D9C8C69579662E570EAFDE320DECD3CB8C196F9B9EFAE19E796B1FDE16A3BE80CAA15235E7FF7DD7C7AF877E7EFF7557CD1CA91C6A36DEA725A1639EE9540E000FD3AB1C6040ADBEE906D3C26175ECF2230D670763D487F391833A7F7AFCE4D9B557DAEF3CF8D9DD64E21C65BF70657CD4F59BC647A2FD3F386A406AE4E853731652691FF17291B82FCEF2A1803711A7A3814884275C20110AF201BE6ADFB4E1BF86D489FE3A2155A7D93A5E245A9D525905A4315EE93B1E9B736F1D6DD3FBCEBCF73D4BFA621548DD977EFFF7C153DBAF19A45E7EAB7FE4CE25BDB1BA41E4C45541E490051D9C111009D402117FD48D69EFAC9148E5E33DFED1A27DF7AF0B9EE89C7CD06785442A0E93B94C2227BCD320113DE7CC3889FCE8C89AC706B2DF8F519780442A55F358F0B6BFFDF5941ABAEEAAF93F8918FF6132831292A00B50FF0B5C2DA3D4E2906DA61CF275F6FCF1A6B174EC3F08FAC0B5');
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
INSERT INTO "spend" VALUES(900,1789633800,'push','coder','coder','["eu","vip"]','','acme:large',2,2000000,0,0,0,4000000000,2,0);
INSERT INTO "spend" VALUES(900,1798273800,'main','Support','a1','[]','anthropic','claude-sonnet-4-5',5,23113,16927,6186,390,34125600,4,0);
INSERT INTO "spend" VALUES(900,1798273800,'main','Support','a1','[]','openai','gpt-4.1-mini',4,17199,11013,0,160,3831700,4,0);
INSERT INTO "spend" VALUES(900,1798273800,'push','coder','coder','["eu","vip"]','','acme:large',1,1000000,0,0,0,2000000000,1,0);
INSERT INTO "spend" VALUES(900,1798273800,'push','fresh','fresh','[]','','acme:new',4,158000,0,0,0,0,0,158000);
INSERT INTO "spend" VALUES(900,1798273800,'push','quiet','quiet','[]','','acme:large',1,9000,0,0,0,18000000,1,0);
INSERT INTO "spend" VALUES(86400,1789603200,'push','coder','coder','["eu","vip"]','','acme:large',2,2000000,0,0,0,4000000000,2,0);
INSERT INTO "spend" VALUES(86400,1798243200,'main','Support','a1','[]','anthropic','claude-sonnet-4-5',5,23113,16927,6186,390,34125600,4,0);
INSERT INTO "spend" VALUES(86400,1798243200,'main','Support','a1','[]','openai','gpt-4.1-mini',4,17199,11013,0,160,3831700,4,0);
INSERT INTO "spend" VALUES(86400,1798243200,'push','coder','coder','["eu","vip"]','','acme:large',1,1000000,0,0,0,2000000000,1,0);
INSERT INTO "spend" VALUES(86400,1798243200,'push','fresh','fresh','[]','','acme:new',4,158000,0,0,0,0,0,158000);
INSERT INTO "spend" VALUES(86400,1798243200,'push','quiet','quiet','[]','','acme:large',1,9000,0,0,0,18000000,1,0);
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
INSERT INTO "tools" VALUES('push','dump',1,1,50000,50000,100000,0,100000,50000,0);
INSERT INTO "tools" VALUES('main','local:report',1,1,3400,3400,13600,3862850,0,3400,13058);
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
INSERT INTO "turns" VALUES(2,2,'p1',1.79827423644225811954e+09,1.79827423644225811954e+09,1,1,1000000,0,0,0,2000000000,0,0,0,1,0,0,0,0,0,0,'push','acme:large',1000000,0,0,1,0,0,0,0,0,NULL,NULL,0);
INSERT INTO "turns" VALUES(3,1,'q1',1.79827423644225811954e+09,1.79827423644225811954e+09,1,1,9000,0,0,0,18000000,0,0,0,1,0,0,0,0,0,0,'push','acme:large',9000,0,0,1,0,0,0,0,0,NULL,NULL,0);
INSERT INTO "turns" VALUES(4,1,'n0',1.79827423644225811954e+09,1.79827423644225811954e+09,1,1,2000,0,0,0,0,0,0,0,0,2000,0,0,0,0,0,'push','acme:new',2000,0,0,1,0,0,0,0,0,NULL,NULL,0);
INSERT INTO "turns" VALUES(4,2,'n1',1.79827423644225811954e+09,1.79827423644225811954e+09,1,1,52000,0,0,0,0,0,0,0,0,52000,0,0,0,0,0,'push','acme:new',52000,0,0,1,0,0,0,0,0,NULL,'{"calls":[["dump",1798274236.4422581,"ok","session",50000,null,null,true]],"found":[["oversized_result","dump"]]}',0);
INSERT INTO "turns" VALUES(4,3,'n2',1.79827423644225811954e+09,1.79827423644225811954e+09,1,1,52000,0,0,0,0,0,0,0,0,52000,0,0,0,50000,0,'push','acme:new',52000,0,0,1,0,0,0,0,0,NULL,'{"replays":[["dump",50000,null]]}',0);
INSERT INTO "turns" VALUES(4,4,'n3',1.79827423644225811954e+09,1.79827423644225811954e+09,1,1,52000,0,0,0,0,0,0,0,0,52000,0,0,0,50000,0,'push','acme:new',52000,0,0,1,0,0,0,0,0,NULL,'{"replays":[["dump",50000,null]]}',0);
INSERT INTO "turns" VALUES(5,1,'23a7711a8133287637ebdcd9e87a1613',1.79827423658541607856e+09,1.79827423658558392519e+09,1,2,4848,0,2424,107,11128600,11128600,0,0,2,0,0,0,0,0,0,'record','openai:gpt-4.1-mini',2424,0,0,1,0,0,0,85,0,NULL,NULL,0);
INSERT INTO "turns" VALUES(5,2,'cca5a5a19e4d6e3c1846d424c17c6279',1.79827423658635306355e+09,1.79827423658689808851e+09,1,3,10942,7362,3490,203,17356300,17356300,0,0,2,0,0,0,0,0,0,'record','anthropic:claude-sonnet-4-5',4214,0,0,1,0,0,0,133,0,NULL,'{"sightings":[["event","local:report",1798274236.586756,"ok","session",3409,13058,null],["result","local:report",1798274236.5876513,"ok","session",3409,13058,null],["warning","local:report",1798274236.5877664,"ok","session",3400,null,null]],"calls":[["local:report",1798274236.586756,"ok","session",3400,13058,null,true]],"found":[["oversized_result","local:report"]]}',0);
INSERT INTO "turns" VALUES(5,3,'9a164106cf6a659eb4862b21fb97d435',1.79827423658780193331e+09,1.7982742365879349709e+09,1,2,12150,8428,161,108,5137750,5137750,0,0,2,0,0,0,0,6800,2271100,'record','openai:gpt-4.1-mini',6075,0,0,1,0,0,0,104,0,NULL,'{"replays":[["local:report",6800,2271100]]}',0);
INSERT INTO "turns" VALUES(5,4,'12e0c8b2bad640fb19488dec4f65d4d9',1.79827423658844399445e+09,1.79827423658859491348e+09,1,2,12372,12150,111,132,4334650,4334650,0,0,2,0,0,0,0,6800,1591750,'record','openai:gpt-4.1-mini',6186,0,0,1,0,0,0,128,0,NULL,'{"replays":[["local:report",6800,1591750]]}',0);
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
