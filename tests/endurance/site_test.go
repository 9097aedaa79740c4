// Package endurance_test runs the whole gateway, with its real data folder,
// through kills, broken disks, clock jumps and months of use. `go test` runs a
// slice of each, and -full the whole.
package endurance_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"radio-dm-gateway/internal/sim"
	simcore "radio-dm-gateway/internal/sim/meshcore"
	"radio-dm-gateway/meshcore"
	"radio-dm-gateway/meshtastic"
	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
	"radio-dm-gateway/rpc"
)

var full = flag.Bool("full", false, "run at full size")

func sized(slice, whole int) int {
	if *full {
		return whole
	}
	return slice
}

var families = []string{"meshtastic", "meshcore"}

// site is a mesh, a data folder and a host's notes. They outlast each gateway that runs there.
type site struct {
	*testing.T
	family   string
	mesh     *sim.Mesh
	dir      string
	settings map[string]any
	// happened, if set, is told of each step of an exchange, and must not block.
	happened func(step string)

	mu sync.Mutex
	// turns counts the hand-overs of each text.
	turns map[string]int
	// promised are the answers that the gateway said it had queued.
	promised []answer
	read     map[radio.NodeID][]string
	log      strings.Builder
}

// answer is a reply to one node, known by the word in each of its parts.
type answer struct {
	to    radio.NodeID
	words []string
}

// The steps of an exchange.
const (
	handedOver = "handed over"
	queued     = "queued"
	written    = "written"
	received   = "received"
)

func newSite(t *testing.T, family string, people int, dir string) *site {
	s := &site{T: t, family: family, dir: dir, turns: map[string]int{}, read: map[radio.NodeID][]string{}}
	var err error
	s.mesh, err = sim.New(sim.Options{
		Radio: family, People: people,
		OnSent: func(sim.Text) { s.note(written, func() {}) },
		OnReceived: func(text sim.Text) {
			s.note(received, func() { s.read[text.To] = append(s.read[text.To], text.Text) })
		},
	})
	s.must(err)
	t.Cleanup(func() {
		s.mesh.Close()
		if log := s.logged(); t.Failed() {
			t.Log("the end of the gateway's log:\n" + log[max(0, len(log)-3000):])
		}
	})
	var allowed []string
	for _, person := range s.mesh.People {
		allowed = append(allowed, string(person.ID))
		if family == "meshcore" {
			person.MeshCore().Configure(func(s *simcore.Settings) { s.NeverForgeable = true })
		}
	}
	s.settings = map[string]any{"allowed_nodes": allowed, "delivery": "confirmed", "airtime_percent": 10, "chunk_bytes": 64}
	return s
}

func (s *site) urlAt(address string) string {
	driver := map[string]radio.Driver{"meshtastic": meshtastic.Driver, "meshcore": meshcore.Driver}[s.family]
	return driver.SchemePrefix + "tcp://" + address
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *site) note(step string, change func()) {
	s.locked(func() {
		if change(); s.happened != nil {
			s.happened(step)
		}
	})
}

func (s *site) Write(line []byte) (int, error) {
	s.locked(func() { s.log.Write(line) })
	return len(line), nil
}

func (s *site) logged() (log string) {
	s.locked(func() { log = s.log.String() })
	return log
}

func (s *site) connect(gateway *rpc.Client) error {
	_, err := gateway.Connect(s.Context(), rpc.Connect{DataDir: s.dir, Settings: s.settings})
	return err
}

// host answers each message in two parts, but leaves the turn of a "wait" to the test.
func (s *site) host(waiting chan<- rpc.Message) rpc.Host {
	return rpc.Host{
		HandleMessage: func(gateway *rpc.Client, message rpc.Message) (bool, error) {
			s.note(handedOver, func() { s.turns[message.Text]++ })
			if strings.HasPrefix(message.Text, "wait") {
				waiting <- message
			} else {
				go s.answer(gateway, message)
			}
			return false, nil
		},
		ReadHeldApproval: func(question rpc.Question) (string, bool) { return question.Question, true },
	}
}

func (s *site) answer(gateway *rpc.Client, message rpc.Message) {
	reply := answer{to: radio.NodeID(message.Node)}
	for _, filler := range []string{"a", "b"} {
		reply.words = append(reply.words, strings.ReplaceAll(message.Text, " ", "")+strings.Repeat(filler, 30))
	}
	result, err := gateway.Send(context.Background(), rpc.Send{Node: message.Node, Turn: message.Turn, Text: strings.Join(reply.words, " ")})
	if err == nil && result.Queued {
		s.note(queued, func() { s.promised = append(s.promised, reply) })
	}
	_ = gateway.EndTurn(context.Background(), rpc.EndTurn{Node: message.Node, Turn: message.Turn})
}

// inject puts a message in the base radio under a chosen id, so that the same packet can come again.
func (s *site) inject(from radio.Contact, id uint32, text string) {
	if s.family == "meshcore" {
		// A text with this low byte is never dropped as forgeable.
		s.mesh.Base.MeshCore().Inject(simcore.Incoming{From: from.Key, Timestamp: id<<8 | 0xff, Text: text})
		return
	}
	number := func(id radio.NodeID) uint32 {
		n, _ := strconv.ParseUint(string(id[1:]), 16, 32)
		return uint32(n)
	}
	s.mesh.Base.Meshtastic().Inject(&wire.Packet{
		From: number(from.ID), To: number(s.mesh.Base.ID), Id: id, HopStart: 3, HopLimit: 3,
		PkiEncrypted: true, PublicKey: from.Key[:], Transport: wire.Transport_TRANSPORT_LORA,
		Body: &wire.Packet_Decoded{Decoded: &wire.Data{Port: wire.Port_PORT_TEXT, Payload: []byte(text)}},
	})
}

func (s *site) ran(text string) (times int) {
	s.locked(func() { times = s.turns[text] })
	return times
}

func (s *site) hasRead(node radio.NodeID, words ...string) (found bool) {
	s.locked(func() {
		found = !slices.ContainsFunc(words, func(word string) bool {
			return !slices.ContainsFunc(s.read[node], func(text string) bool { return strings.Contains(text, word) })
		})
	})
	return found
}

// owed are the promised answers that have not been read whole.
func (s *site) owed() []answer {
	var promised []answer
	s.locked(func() { promised = slices.Clone(s.promised) })
	return slices.DeleteFunc(promised, func(a answer) bool { return s.hasRead(a.to, a.words...) })
}

// await works in real and in virtual time.
func (s *site) await(what string, patience time.Duration, happened func() bool) {
	s.Helper()
	for start := time.Now(); !happened(); time.Sleep(max(10*time.Millisecond, time.Since(start)/20)) {
		if time.Since(start) > patience {
			s.Fatalf("waited %v for %s; still owed: %v", patience, what, s.owed())
		}
	}
}

// chat is one whole exchange over the air.
func (s *site) chat(person *sim.Node, word string) {
	s.Helper()
	person.Say(word)
	s.await("the answer to "+word, 5*time.Minute, func() bool { return s.hasRead(person.ID, word+"aaa", word+"bbb") })
}

// expectEverythingOnce waits for each promised answer, and expects that no message ran twice.
func (s *site) expectEverythingOnce(patience time.Duration) {
	s.Helper()
	s.await("the promised answers", patience, func() bool { return len(s.owed()) == 0 })
	s.locked(func() {
		for text, times := range s.turns {
			if times > 1 {
				s.Errorf("%q ran %d times", text, times)
			}
		}
	})
}

// files expects each document to be whole, and returns the size of every file.
func (s *site) files() map[string]int {
	s.Helper()
	sizes := map[string]int{}
	s.must(filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		sizes[filepath.ToSlash(path[len(s.dir)+1:])] = len(content)
		if err == nil && filepath.Ext(path) == ".json" && !json.Valid(content) {
			return fmt.Errorf("%s is damaged: %q", path, content)
		}
		return err
	}))
	return sizes
}
