FUZZTIME ?= 2m
FUZZ_WORKERS ?= 1
# Narrows the run to the targets whose package or name matches: FUZZ=meshcore.
FUZZ ?= .

# Go fuzzes one target at a time. What it finds lands in the package's testdata/fuzz, where `make test` replays it.
.PHONY: fuzz
fuzz:
	@git grep --untracked -o '^func Fuzz[A-Za-z0-9_]*' -- '*_test.go' | sed 's|/[^/]*:func | |' | grep -e '$(FUZZ)' | { \
		failed=0; \
		while read -r package target; do \
			echo "$$package $$target"; \
			go test ./$$package -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s -parallel $(FUZZ_WORKERS) || failed=1; \
		done; \
		exit $$failed; }

# `make test` runs a slice of each of these.
.PHONY: endurance
endurance:
	go test -count 1 -timeout 0 -v ./tests/contract -run Endurance -full
	go test -count 1 -timeout 0 -v ./tests/endurance -full
