# test, demo and bench need only Go, though without Java the tests against Guava
# skip. .ci/run installs what the other checks need.

MODULES := . asm bench filters/pebblefilter interop
# Runs a command in each module.
FOR_EACH_MODULE = for module in $(MODULES); do (cd $$module && $(1)) || exit; done

.PHONY: test demo bench instructions plot generate pin fuzz check lint check-generated check-builds check-plugin \
	check-install test-race test-purego test-386 test-no-avx2 test-arm64 test-s390x test-avx512 test-spark

test:
	$(call FOR_EACH_MODULE,go test ./...)

demo:
	sh scripts/demo

# make bench SIZES=S,M,L adds tables far larger than the caches. ARGS=-h lists the flags.
SIZES ?= S,M
bench:
	cd bench && go run -tags '$(TAGS)' ./cmd/table -sizes $(SIZES) $(ARGS)

# Counts the instructions of each kind's batch lookup on arm64. It needs qemu-user-static.
instructions:
	cd bench && GOARCH=arm64 go build -o ../bin/probe-arm64 ./cmd/instructions/probe && \
		go run ./cmd/instructions -probe ../bin/probe-arm64 $(ARGS)

plot:
	cd bench && go run ./cmd/plot -out ../docs/space-time.png

generate:
	rm -f kernels/*_amd64.s kernels/*_amd64.go kernels/*_other.go kernels/*_levels.go
	cd asm && go generate ./...

# Makes the Pebble module require the library at HEAD.
pin:
	cd filters/pebblefilter && go mod edit -require "github.com/winnow/winnow@v0.0.0-$$(TZ=UTC0 \
		git log -1 --abbrev=12 --date=format-local:%Y%m%d%H%M%S --format=%cd-%h)"

# Runs every fuzz target for FUZZTIME: a count of inputs, or a duration.
FUZZTIME ?= 50000x
fuzz:
	for package in $$(go list ./...); do \
		for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 1x $$package || exit; \
		done; \
	done

# check-generated rewrites files, so it runs alone. The other checks run two at a time, since each leaves a core idle
# for part of its time.
check: check-generated
	$(MAKE) --jobs=2 --output-sync test-avx512 test-race lint check-builds check-plugin check-install demo \
		test-purego test-386 test-no-avx2 test-arm64 test-s390x

bin/staticcheck: .ci/go.mod
	cd .ci && go build -o ../$@ honnef.co/go/tools/cmd/staticcheck

# The packages in which the purego tag selects other files.
PUREGO_PACKAGES = $(sort $(addprefix ./,$(dir $(shell git grep -l '^//go:build.*purego' -- '*.go'))))

lint: bin/staticcheck
	@unformatted=$$(gofmt -l .) && [ -z "$$unformatted" ] || { echo "not formatted: $$unformatted"; exit 1; }
	$(call FOR_EACH_MODULE,go mod tidy -diff && go vet ./... && '$(CURDIR)/bin/staticcheck' ./...)
	go vet -tags purego $(PUREGO_PACKAGES) && bin/staticcheck -tags purego $(PUREGO_PACKAGES)

check-generated: generate
	@changed=$$(git status --porcelain kernels) && [ -z "$$changed" ] || \
		{ echo "make generate changed: $$changed"; exit 1; }

# These builds are never run, so they are not optimized. test-386 and test-arm64 build the Linux variants.
check-builds:
	for platform in windows/amd64 darwin/arm64 js/wasm; do \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} go vet -gcflags='all=-N -l -dwarf=false' ./... || exit; \
	done

check-plugin:
	go build -buildmode=plugin -o bin/plugin.so ./filters/internal/plugincheck/plugin
	go run ./filters/internal/plugincheck/host bin/plugin.so

check-install:
	.ci/check-install

# lint has run vet, which would add much to each of these builds.
TEST_SHORT := go test -short -vet=off
# The same, for builds that share no cached package with make test.
TEST_SHORT_NO_DWARF := $(TEST_SHORT) -gcflags=all=-dwarf=false

# These tests are slow under the race detector, and use one goroutine.
SLOW_SERIAL_TESTS := Conformance/^Rate|ChurnAtCapacity|UpToCapacity|EarlyDoubling|BurstsPreserve|Over100Windows

test-race:
	$(TEST_SHORT_NO_DWARF) -race -skip '$(SLOW_SERIAL_TESTS)' ./...

test-purego:
	$(TEST_SHORT) -tags purego ./...

test-386:
	GOARCH=386 $(TEST_SHORT_NO_DWARF) ./...

# The library's packages, without the command: its tests start processes, which qemu-user cannot.
EMULATED_PACKAGES := ./dispatch/... ./fallback/... ./filters/...

# With WINNOW_REQUIRE, a test fails unless exactly that level is detected and run.
test-no-avx2:
	WINNOW_REQUIRE=go $(TEST_SHORT) -exec 'qemu-x86_64-static -cpu Nehalem' $(EMULATED_PACKAGES)

test-arm64 test-s390x: test-%:
	GOARCH=$* $(TEST_SHORT_NO_DWARF) -exec qemu-$(subst arm64,aarch64,$*)-static $(EMULATED_PACKAGES)

test-avx512:
	CGO_ENABLED=0 $(TEST_SHORT) -exec "'$(CURDIR)/.ci/emulate-x86' --cpu skylake --env WINNOW_REQUIRE=avx512" ./dispatch

# Exchanges filters with a Spark job that listens only on 127.0.0.1. It needs PySpark and a JDK, which are too
# large for check.
SPARK_SUBMIT ?= spark-submit
test-spark:
	cd interop && WINNOW_SPARK_SUBMIT='$(SPARK_SUBMIT)' go test -count=1 -v -run '^TestSparkJob$$' $(ARGS) .
