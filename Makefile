SERVERS := bin/weaviate bin/etcd bin/kube-apiserver bin/kube-controller-manager bin/kubectl
TOOLS := bin/temporal bin/controller-gen bin/golangci-lint bin/govulncheck bin/helm bin/promtool bin/ruff bin/mypy bin/uv
NODE := bin/etcd bin/kube-apiserver bin/kube-controller-manager bin/kube-scheduler bin/kubelet bin/kube-proxy
LLAMA := bin/llama-server bin/minilm.gguf bin/smollm.gguf

# The race detector needs a C compiler, and Go turns cgo off where it finds none.
# SQLite is C translated to Go, so the pointer checks that come with -race would take half its time.
# Its engine, lib, has locks of its own and goes unwatched. Its driver must not: the driver's copy of
# sync.Map's generic code serves the whole program, where it would then seem to race.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race -gcflags='modernc.org/...=-d=checkptr=0' -gcflags='modernc.org/sqlite/lib=-race=false -d=checkptr=0')
PACKAGES ?= ./...
FUZZTIME ?= 10m
NPM := test/node_modules/.package-lock.json
SCHEMATHESIS := test/openapi/.venv/requirements.txt
NODE_TEST := bin/isolate node --test --test-reporter=spec

# docs/releases.md describes these.
VERSION ?=
PLATFORMS ?=
MODELS ?=
IMAGE ?= memscope
PUSH ?=
DIST ?= dist

.PHONY: help build bin/memscope run test test-console test-mcp test-openapi test-python test-typescript test-llama test-faults test-e2e test-dist bench image dist up generate lint
.PHONY: fuzz vulncheck test-overload
# Several servers come from one download.
.NOTPARALLEL:

help: ## List these tasks
	@awk -F ':.*## ' '/^[a-z0-9\/-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: bin/memscope ## Build bin/memscope

run: build ## Build and start the standalone server; ARGS adds flags
	bin/memscope serve $(ARGS)

test: build $(SERVERS) bin/helm bin/promtool bin/temporal bin/isolate ## Install what is missing and run all tests; PACKAGES or a -run in ARGS narrow them to some of Go's
	CGO_ENABLED=0 go run ./dataplane/internal/embed/local/fetch
ifeq ($(PACKAGES)$(findstring -run,$(ARGS)),./...)
	CGO_ENABLED=0 go -C hack/ship test -vet=off -run HasALicence .
	@# These suites leave a core idle, on which Go's tests compile.
	@nice -n 19 go list -export -deps -test $(RACE) ./... >/dev/null & \
	$(MAKE) --no-print-directory ARGS= test-console test-mcp test-openapi test-python test-typescript; status=$$?; wait; exit $$status
endif
	go test $(RACE) -exec '"$(CURDIR)/bin/isolate"' -timeout 20m $(PACKAGES) $(ARGS)

test-console: build bin/isolate $(NPM) ## Drive the console's pages in Chromium
	$(NODE_TEST) test/console/console.test.js

test-mcp: build bin/isolate $(NPM) ## Test MCP with the official clients and the conformance suite
	$(NODE_TEST) test/mcp/*.test.js

test-openapi: build bin/isolate $(SCHEMATHESIS) ## Run Schemathesis against the OpenAPI document
	$(NODE_TEST) test/openapi/openapi.test.js

test-python: build bin/isolate bin/uv bin/ruff ## Test the Python client and its adapters
	$(MAKE) -C sdk/python test

test-typescript: build bin/isolate ## Test the TypeScript client
	$(MAKE) -C sdk/typescript test

test-llama: build $(LLAMA) bin/isolate ## Test the openai embedder and a chat model against a real llama.cpp server, a 2 GB install
	go test -tags llama -exec '"$(CURDIR)/bin/isolate"' ./test/e2e -run LlamaCpp $(ARGS)

fuzz: build bin/isolate ## Fuzz each parser in turn for FUZZTIME; PACKAGES narrows them
	CGO_ENABLED=0 go run ./dataplane/internal/embed/local/fetch
	CGO_ENABLED=0 FUZZTIME='$(FUZZTIME)' hack/fuzz.sh $(PACKAGES)

test-overload: build bin/weaviate bin/isolate ## Measure the data plane under ten times its load, and under slow and oversize requests
	CGO_ENABLED=0 go run ./dataplane/internal/embed/local/fetch
	CGO_ENABLED=0 go test -tags overload -count=1 -timeout 40m -v -exec '"$(CURDIR)/bin/isolate"' ./test/overload $(ARGS)

vulncheck: build bin/govulncheck ## Look for known vulnerabilities in bin/memscope; ARGS adds flags, such as -db
	hack/vulncheck.sh $(ARGS)

test-faults: build $(SERVERS) bin/isolate ## Check the guarantees through over 200 faults, and that the check catches planted bugs
	CGO_ENABLED=0 go test -tags faults -count=1 -timeout 60m -v -exec '"$(CURDIR)/bin/isolate"' ./test/faults -run LongRun $(ARGS)

INSTALL_TEST := CGO_ENABLED=0 go test -tags install -count=1 -timeout 40m -v

test-e2e: build bin/helm bin/kubectl ## Install the chart on a real node, or with KUBECONFIG and MEMSCOPE_TEST_IMAGE on your cluster, and use it
ifdef MEMSCOPE_TEST_IMAGE
	$(INSTALL_TEST) ./test/install $(ARGS)
else
	@[ -z "$$KUBECONFIG" ] || echo "Using a node of its own, and not KUBECONFIG, since MEMSCOPE_TEST_IMAGE is not set."
	@$(MAKE) --no-print-directory bin/node
	@bin/node -check
	@$(MAKE) --no-print-directory bin/ship bin/weaviate $(NODE)
	rm -rf bin/images
	bin/ship image -platforms="linux/$$(go env GOARCH)" -repository=localhost/memscope -version=0.0.0 -out=bin/images
	bin/ship node-images -out=bin/images
	MEMSCOPE_TEST_IMAGE=localhost/memscope:0.0.0 MEMSCOPE_TEST_WEAVIATE_IMAGE=localhost/weaviate:test MEMSCOPE_TEST_CURL_IMAGE=localhost/curl:test \
		$(INSTALL_TEST) -exec '"$(CURDIR)/bin/node" -images "$(CURDIR)/bin/images"' ./test/install $(ARGS)
	$(INSTALL_TEST) -exec '"$(CURDIR)/bin/node" -images "$(CURDIR)/bin/images"' ./test/samples -run OnANode $(ARGS)
endif

test-dist: $(filter-out bin/weaviate,$(SERVERS)) bin/helm bin/isolate ## Test the release archive, go install and the image builder, for this machine's platform
	go mod download
	CGO_ENABLED=0 go run ./dataplane/internal/embed/local/fetch
	CGO_ENABLED=0 go -C hack/ship test -count=1 -timeout 30m .
	CGO_ENABLED=0 go test -tags release -count=1 -timeout 30m -exec '"$(CURDIR)/bin/isolate"' ./test/e2e ./test/samples -run '^TestRelease' $(ARGS)

bench: build $(SERVERS) bin/isolate bin/bench bin/uv ## Measure speed and scale, in one to two hours; ARGS='-only NAME -scale 0.1' takes less
	hack/bench/install.sh
	bin/isolate bin/bench $(ARGS)

image: bin/ship ## Build the image into dist/, with no Docker; IMAGE=REGISTRY/NAME PUSH=1 also pushes it
	bin/ship image -version='$(VERSION)' -platforms='$(PLATFORMS)' -models='$(MODELS)' -repository='$(IMAGE)' -push='$(or $(PUSH),0)' -out='$(DIST)'

dist: bin/ship bin/helm ## Build the release archives, the chart and their checksums into dist/; VERSION and PLATFORMS change them
	bin/ship dist -version='$(VERSION)' -platforms='$(PLATFORMS)' -out='$(DIST)'

up: build $(SERVERS) bin/up ## Run Kubernetes, Weaviate, the operator and the data plane until Ctrl-C
	@exec bin/up $(ARGS)

generate: bin/controller-gen bin/helm bin/uv bin/ruff ## Regenerate the CRDs, the RBAC, the OpenAPI document, and what comes from them
	CGO_ENABLED=0 hack/generate.sh
	$(MAKE) -C sdk/python generate
	$(MAKE) -C sdk/typescript generate

# The linter caches findings with their absolute paths, so a cache shared with a checkout that is gone gives false ones.
lint: bin/golangci-lint bin/helm bin/ruff bin/mypy bin/uv $(NPM) ## Lint the code, the chart and the SDKs
	CGO_ENABLED=0 GOLANGCI_LINT_CACHE="$(CURDIR)/bin/lint-cache" bin/golangci-lint run $(PACKAGES)
	cd hack/ship && CGO_ENABLED=0 GOLANGCI_LINT_CACHE="$(CURDIR)/bin/lint-cache" ../../bin/golangci-lint run
	bin/helm lint --quiet --strict charts/memscope
	test/node_modules/.bin/eslint --config test/eslint.config.js --max-warnings 0 dataplane test
	bin/ruff check --quiet --no-cache --line-length 120 hack test
	bin/mypy --disallow-untyped-defs --ignore-missing-imports --cache-dir /dev/null hack/bench hack/embedbench hack/recallbench hack/minilm hack/smollm
	$(MAKE) -C sdk/python lint
	$(MAKE) -C sdk/typescript lint

$(NPM): test/package-lock.json
	@command -v npm >/dev/null || { echo "npm is missing: the tests and the linters need Node.js 20.16 or later." >&2; exit 1; }
	npm --prefix test ci --ignore-scripts --no-audit --no-fund

$(SCHEMATHESIS): test/openapi/requirements.txt | bin/uv
	bin/uv --quiet --system-certs --no-python-downloads venv --clear --no-project --python '>=3.11' $(@D)
	bin/uv --quiet --system-certs pip sync --python $(@D) $<
	cp $< $@

bin/weaviate: ## Build the Weaviate server that the tests use

bin/memscope:
	CGO_ENABLED=0 go build -o $@ ./cmd/memscope

bin/ship: FORCE
	CGO_ENABLED=0 go -C hack/ship build -o ../../$@ .

bin/isolate bin/up bin/node bin/bench: FORCE
	CGO_ENABLED=0 go build -o $@ ./hack/$(@F)

# The script is quick once a tool is cached, and follows a change of version.
$(sort $(SERVERS) $(NODE)) $(TOOLS) $(LLAMA): FORCE
	@hack/install-tool.sh $(@F)

FORCE:
