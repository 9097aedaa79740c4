package delivery

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"
)

// A target says how ours falls short in a row, or "".
type target func(ours cell, peers map[string]cell) string

// judge needs ours and every peer, and finds nothing in a row that lacks one.
func judge(targets []target, policies []policy, cells map[string]cell) (misses []string) {
	peers := map[string]cell{}
	for _, p := range append(slices.Clone(policies), oursWidest) {
		if peers[p.name()] = cells[p.name()]; len(peers[p.name()].answers) == 0 {
			return nil
		}
	}
	delete(peers, oursWidest.name())
	for _, target := range targets {
		if miss := target(cells[oursWidest.name()], peers); miss != "" {
			misses = append(misses, miss)
		}
	}
	return misses
}

func atMost(what string, got, limit float64) string {
	if got <= limit+1e-9 {
		return ""
	}
	return fmt.Sprintf("%s is %.3f, over %.3f", what, got, limit)
}

// least is the lowest figure among the named peers.
func least(peers map[string]cell, names []string, of func(cell) float64) float64 {
	lowest := math.Inf(1)
	for _, name := range names {
		lowest = min(lowest, of(peers[name]))
	}
	return lowest
}

func median(c cell) float64 { return c.seconds(0.5) }
func p95(c cell) float64    { return c.seconds(0.95) }

func whole(percent float64) target {
	return func(ours cell, _ map[string]cell) string {
		return atMost("the percentage lost", 100-100*ours.whole(), 100-percent)
	}
}

func neverBelowAPeer(ours cell, peers map[string]cell) string {
	for name, peer := range peers {
		if peer.whole() > ours.whole() {
			return name + " gets more answers through whole"
		}
	}
	return ""
}

func p95Within(seconds float64) target {
	return func(ours cell, _ map[string]cell) string { return atMost("p95", p95(ours), seconds) }
}

func p95Share(share float64, names ...string) target {
	return func(ours cell, peers map[string]cell) string {
		return atMost(fmt.Sprint("p95 against ", names), p95(ours)/least(peers, names, p95), share)
	}
}

// timesFaster holds for the median and for p95.
func timesFaster(times float64, names ...string) target {
	return func(ours cell, peers map[string]cell) string {
		share := max(median(ours)/least(peers, names, median), p95(ours)/least(peers, names, p95))
		return atMost(fmt.Sprint("the time against ", names), share, 1/times)
	}
}

func airShare(share float64) target {
	return func(ours cell, peers map[string]cell) string {
		return atMost("airtime against the thriftiest peer that retries", ours.air()/least(peers, retrying, cell.air), share)
	}
}

func twice(copies float64) target {
	return func(ours cell, _ map[string]cell) string {
		return atMost("parts shown twice", ours.copies(), copies)
	}
}

func TestEachTargetCanBeMissed(t *testing.T) {
	good := cell{[]outcome{{wholeAfter: time.Second, air: time.Second}}}
	bad := cell{[]outcome{{wholeAfter: time.Minute, air: time.Minute, copies: 2}, {wholeAfter: never}}}
	policies := append(slices.Clone(meshtasticFamily.peers), oursWidest)
	targets := append(cleanTargets(2), neverBelowAPeer)
	row := slices.Repeat([]cell{good}, len(policies))
	if misses := judge(targets, meshtasticFamily.peers, byName(policies, row)); len(misses) > 0 {
		t.Errorf("a row of equals missed %q", misses)
	}
	row[len(row)-1] = bad
	if misses := judge(targets, meshtasticFamily.peers, byName(policies, row)); len(misses) != len(targets) {
		t.Errorf("of %d targets, a bad row missed only %q", len(targets), misses)
	}
}
