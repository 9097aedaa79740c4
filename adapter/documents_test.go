package adapter

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/roster"
	"radio-dm-gateway/meshtastic"
	"radio-dm-gateway/plugindata"
	"radio-dm-gateway/radio"
)

const ada radio.NodeID = "!aabbccdd"

var documentNames = []string{pinsName, hourName, seenName(ada), outboxName(ada)}

func open(store Store) (*Gateway, error) {
	return New(Config{
		Driver: meshtastic.Driver, Allowed: []radio.Contact{{ID: ada}}, Notify: []radio.NodeID{ada},
		Limits: delivery.Limits{AirtimePercent: 3}, ChunkBytes: 200, MaxChunks: 4,
	}, Traits{}, deafHost{}, store, slog.New(slog.DiscardHandler))
}

// deafHost takes only the notifications.
type deafHost struct{ Host }

func (deafHost) Delivery(Report)   {}
func (deafHost) Link(bool, string) {}

// memory is a store of documents without their version.
type memory map[string][]byte

func (m memory) Load(name string, _ int, into any) error {
	if m[name] == nil {
		return nil
	}
	return json.Unmarshal(m[name], into)
}

func (m memory) Save(name string, _ int, document any) (err error) {
	m[name], err = json.Marshal(document)
	return err
}

func (memory) List(string) ([]string, error) { return []string{string(ada[1:])}, nil }

func (memory) Record(string, string, int, time.Time) error { return nil }

func samples(t testing.TB) memory {
	store := memory{}
	for _, name := range documentNames {
		var document struct{ Data json.RawMessage }
		content, err := os.ReadFile(filepath.Join("testdata", "v1", name+".json"))
		if err != nil || json.Unmarshal(content, &document) != nil {
			t.Fatal(name, err)
		}
		store[name] = document.Data
	}
	return store
}

func saveAll(g *Gateway) {
	g.do(func() {
		g.files.savePins(nil)
		g.files.saveHour(nil)
		g.files.saveSeen(g.talks[ada], 0)
		g.files.saveOutbox(ada, nil)
	})
	g.Close()
}

// The files in testdata/v1 stand for users' folders, and are never edited. They date from just before a test's virtual time.
func TestAFolderOfTheFirstFormatOpensWithAllThatItHeld(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "v1"))); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		folder, err := plugindata.Open(dir, "test", slog.New(slog.DiscardHandler))
		if err != nil {
			t.Fatal(err)
		}
		defer folder.Close()
		g, err := open(folder)
		if err != nil {
			t.Fatal(err)
		}
		defer g.Close()
		packets, memory, status, kept := g.roster.Packets(ada), g.talks[ada].Memory(), g.Status(), g.outbox.Kept(ada).Texts
		reply := kept[len(kept)-1]
		for what, pair := range map[string][2]any{
			"pin":       {g.roster.Node(ada).Key.String(), "AQIDBAUGBwgJCgsMDQ4PEBESExQVFhcYGRobHB0eHyA="},
			"added":     {g.roster.Allows("!00000001"), true},
			"forgotten": {g.roster.Node("!00000002").Forgotten, true},
			"nodes":     {len(status.Nodes), 3},
			"packets":   {status.Budget.PacketsUsed, 1},
			"air":       {status.Budget.AirUsed, 2.5},
			"seen":      {packets.Seen, roster.Seen{7, 1<<32 - 1}},
			"echoes":    {packets.Echoes, roster.Seen{9}},
			"owed":      {memory.Owed, true},
			"codes":     {memory.Codes, []string{"47"}},
			"question":  {time.Since(memory.Leftover), time.Duration(0)},
			"unsent":    {status.Nodes[2].Unsent, 3},
			"parts":     {[]string{reply.Page.Part(0, ""), reply.Page.Part(1, "")}, []string{"1/2 The pump is on.", "2/2 The tank /more [cut]"}},
			"progress":  {reply.Done, []bool{true, false}},
			"rest":      {reply.Page.Rest(), "is full."},
		} {
			if !reflect.DeepEqual(pair[0], pair[1]) {
				t.Errorf("%s: got %v, want %v", what, pair[0], pair[1])
			}
		}
	})
}

func TestThePinsOfAnotherFamilyOfRadiosAreKept(t *testing.T) {
	store := samples(t)
	g, err := open(store)
	if err != nil {
		t.Fatal(err)
	}
	saveAll(g)
	if !strings.Contains(string(store[pinsName]), `"node":"0102030405`) {
		t.Errorf("the pins are now %s", store[pinsName])
	}
}

func TestAClockThatJumpedNeitherFreesTheHourNorLocksIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, err := open(memory{hourName: []byte(`{"spent":[{"at":"1970-01-01T00:00:00Z","packets":1},{"at":"2030-01-01T00:00:00Z","packets":1}]}`)})
		if err != nil {
			t.Fatal(err)
		}
		defer g.Close()
		before := g.Status().Budget.PacketsUsed
		time.Sleep(time.Hour)
		if after := g.Status().Budget.PacketsUsed; before != 2 || after != 0 {
			t.Errorf("%d packets counted, and %d an hour later", before, after)
		}
	})
}

// willingRadio takes any packet for Ada.
type willingRadio struct {
	radio.Conn
	t *testing.T
}

func (willingRadio) Info() radio.Info                          { return radio.Info{Self: "!00000009"} }
func (willingRadio) Keep(context.Context, radio.Contact) error { return nil }
func (willingRadio) Nodes() []radio.Node                       { return nil }
func (willingRadio) Close() error                              { return nil }

func (r willingRadio) Send(_ context.Context, packet radio.Packet) error {
	if packet.To.ID != ada || packet.To.Key.IsZero() {
		r.t.Errorf("%q went to %v", packet.Text, packet.To)
	}
	return nil
}

// Whatever a document holds, the gateway refuses it, or runs and writes what it can open again.
func FuzzStoredDocuments(f *testing.F) {
	sound := samples(f)
	for i, name := range documentNames {
		f.Add(uint8(i), sound[name])
		f.Add(uint8(i), []byte(`{"nodes":[null],"spent":[{}],"packets":"gA==","texts":[{"kind":"reply","parts":[{}]},{}]}`))
	}
	f.Fuzz(func(t *testing.T, which uint8, content []byte) {
		synctest.Test(t, func(t *testing.T) {
			store := maps.Clone(sound)
			store[documentNames[int(which)%len(documentNames)]] = content
			g, err := open(store)
			if err != nil {
				return
			}
			g.LinkUp(willingRadio{t: t})
			time.Sleep(time.Minute)
			g.Status()
			saveAll(g)
			if _, err := open(store); err != nil {
				t.Error(err)
			}
		})
	})
}
