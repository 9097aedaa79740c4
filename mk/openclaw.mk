# The OpenClaw plugin. Its tests need Node 24 and 700 MB, so `make test` leaves them out.
OPENCLAW_PLUGIN := $(wildcard hosts/openclaw/*.js hosts/openclaw/*.json)
OPENCLAW_OUTPUT ?= dist
OPENCLAW_TOOLS := $(abspath $(TOOLS))/openclaw
# Named after the lock file, so a change to it installs again.
OPENCLAW_READY := $(OPENCLAW_TOOLS)/node_modules/installed-$(firstword $(shell cksum tests/python/openclaw/package-lock.json))
OPENCLAW_NODE := $(abspath $(TOOLS))/node
WITH_NODE := PATH="$(OPENCLAW_NODE)/bin:$$PATH"
OPENCLAW_PYTEST_ARGS ?= tests/python/openclaw

.PHONY: pack-openclaw openclaw-node test-openclaw bench-openclaw lint-openclaw

# BINARIES lists built files, each named radio-dm-gateway-<GOOS>-<GOARCH>, with .exe for Windows.
# Each gets a tarball of its own, since OpenClaw copies and hashes the whole plugin whenever it loads it.
pack-openclaw:
	$(if $(BINARIES),,$(error Set BINARIES to the binaries to pack))
	$(if $(filter-out $(foreach os,linux darwin windows,radio-dm-gateway-$(os)-%),$(notdir $(BINARIES))),\
		$(error Name each binary radio-dm-gateway-<GOOS>-<GOARCH>))
	mkdir -p "$(OPENCLAW_OUTPUT)"
	stage=$$(mktemp -d) && trap 'rm -r "$$stage"' EXIT && mkdir -p "$$stage/package/bin" && \
		cp $(OPENCLAW_PLUGIN) LICENSE "$$stage/package" && for binary in $(BINARIES); do \
			name=$$(basename "$$binary" .exe) && install -m 755 "$$binary" "$$stage/package/bin" && \
			tarball="$(OPENCLAW_OUTPUT)/radio-dm-gateway-openclaw-$${name#radio-dm-gateway-}.tgz" && \
			COPYFILE_DISABLE=1 tar -czf "$$tarball" -C "$$stage" package && rm "$$stage"/package/bin/* || exit; \
		done

openclaw-node:
	@$(WITH_NODE) node --version 2>/dev/null | grep -Eq '^v24\.(1[6-9]|[2-9][0-9])\.' || \
		micromamba create --quiet --yes --prefix "$(OPENCLAW_NODE)" --channel conda-forge nodejs=24.16

# OpenClaw finishes its own installation in a script; those of its dependencies are not needed.
$(OPENCLAW_READY): | openclaw-node
	mkdir -p "$(OPENCLAW_TOOLS)"
	cp $(addprefix tests/python/openclaw/,.npmrc package.json package-lock.json) "$(OPENCLAW_TOOLS)"
	cd "$(OPENCLAW_TOOLS)" && export $(WITH_NODE) && npm ci && npm rebuild --ignore-scripts=false openclaw
	touch $@

test-python: export PYTEST_ADDOPTS += --ignore=tests/python/openclaw
test-openclaw: $(OPENCLAW_READY) venv
	$(WITH_NODE) OPENCLAW_UNDER_TEST="$(OPENCLAW_TOOLS)/node_modules/.bin/openclaw" $(VENV)/bin/pytest $(OPENCLAW_PYTEST_ARGS)

bench-openclaw:
	$(MAKE) test-openclaw OPENCLAW_PYTEST_ARGS='--quiet tests/python/openclaw/bench.py'

# Both tools look for packages above the source, so it is checked in a copy beside them.
lint: lint-openclaw
lint-openclaw: $(OPENCLAW_READY)
	copy=$$(mktemp -d "$(OPENCLAW_TOOLS)/lint.XXXXXX") && trap 'rm -r "$$copy"' EXIT && mkdir "$$copy/plugin" && \
		cp $(OPENCLAW_PLUGIN) "$$copy/plugin" && cp -R $(addprefix tests/python/openclaw/,*.js *.json announced fixture) "$$copy" && \
		cd "$$copy" && export $(WITH_NODE) && ../node_modules/.bin/eslint . && ../node_modules/.bin/tsc
