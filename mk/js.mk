# The official JavaScript clients, which Python tests drive. Their eslint also checks the status page.
MESHCORE_JS := tests/python/clients/meshcore_js
MESHCORE_JS_READY := $(MESHCORE_JS)/node_modules/.package-lock.json

.PHONY: lint-meshcore-js lint-page
$(MESHCORE_JS_READY): $(MESHCORE_JS)/package-lock.json
	cd $(MESHCORE_JS) && npm ci

test-python: $(MESHCORE_JS_READY)

lint: lint-meshcore-js
lint-meshcore-js: $(MESHCORE_JS_READY)
	cd $(MESHCORE_JS) && node_modules/.bin/eslint .

lint: lint-page
lint-page: $(MESHCORE_JS_READY)
	$(MESHCORE_JS)/node_modules/.bin/eslint --config $(MESHCORE_JS)/eslint.config.js \
		--global document,fetch,setTimeout,AbortSignal internal/owner/page/static
