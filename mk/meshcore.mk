# The official JavaScript client, which a Python test drives.
MESHCORE_JS := tests/clients/meshcore_js
MESHCORE_JS_READY := $(MESHCORE_JS)/node_modules/.package-lock.json

.PHONY: lint-meshcore-js
$(MESHCORE_JS_READY): $(MESHCORE_JS)/package-lock.json
	cd $(MESHCORE_JS) && npm ci

test-python: $(MESHCORE_JS_READY)

lint: lint-meshcore-js
lint-meshcore-js: $(MESHCORE_JS_READY)
	cd $(MESHCORE_JS) && node_modules/.bin/eslint .
