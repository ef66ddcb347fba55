MVN := mvn -B -ntp
HOME_DIR := target/serai
LAUNCHER := $(HOME_DIR)/bin/serai
SOURCES := pom.xml $(shell find src/main routes)

.NOTPARALLEL:
.PHONY: help run build test quick fmt lint bench clean

help: ## List these targets
	@awk -F':.*## ' '/^[a-z]+:.*## / {printf "  make %-7s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

run: build ## Build, and start the bus on the examples in config/ (ARGS="--port 9090")
	@$(LAUNCHER) run --config config $(ARGS)

build: $(LAUNCHER) ## Build the launcher, target/serai/bin/serai

test: lint build ## Run the checks and every test, on real servers
	$(MVN) surefire:test

quick: ## Run the tests that need no server and no launcher
	$(MVN) test -DexcludedGroups=slow

fmt: ## Format the code
	$(MVN) -q spotless:apply

lint: ## Check the format, and compile everything under Error Prone and NullAway
	rm -rf target/classes target/test-classes
	$(MVN) -Plint spotless:check test-compile

bench: build ## Time Serai beside stock Camel (ARGS="--only W1 --runs 1")
	$(MVN) -q test-compile dependency:build-classpath -Dmdep.outputFile=target/test.classpath
	java -Xmx512m -Djava.net.preferIPv4Stack=true -XX:+UseSerialGC -Dorg.slf4j.simpleLogger.defaultLogLevel=error \
	  -cp "target/test-classes:target/classes:$$(cat target/test.classpath)" dev.serai.bench.Bench $(ARGS)

clean: ## Remove what was built
	rm -rf target

$(LAUNCHER): $(SOURCES)
	rm -rf $(HOME_DIR)
	$(MVN) -q package -Dmaven.test.skip=true
	cp target/serai.jar $(HOME_DIR)/lib/
	cp -R src/main/launcher/. $(HOME_DIR)
	sh src/main/archive-classes.sh $(HOME_DIR)
