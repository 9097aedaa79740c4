.PHONY: lint-page
lint: lint-page
lint-page: $(MESHCORE_JS_READY)
	$(MESHCORE_JS)/node_modules/.bin/eslint --config $(MESHCORE_JS)/eslint.config.js \
		--global document,fetch,setTimeout,AbortSignal internal/page/static
