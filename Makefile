CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/memscope/tools
WEAVIATE := $(CACHE)/weaviate-1.35.2/weaviate

bin/weaviate: $(WEAVIATE)
	@mkdir -p bin
	ln -sf $< $@

$(WEAVIATE):
	CGO_ENABLED=0 go -C hack/weaviate build -o $@ github.com/weaviate/weaviate/cmd/weaviate-server

bin/isolate: $(wildcard hack/isolate/*.go)
	CGO_ENABLED=0 go build -o $@ ./hack/isolate
