package contract_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/sim"
	simcore "radio-dm-gateway/internal/sim/meshcore"
	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

// quiet outlasts the default gap, so whatever else was queued has shown itself.
const quiet = 22 * time.Second

const airLow, slow = "Airtime is low.", "Still working. /stop cancels."

// person is somebody with a radio.
type person struct {
	*sim.Node
	w *world
}

// listed is the person as an allowlist names them: by id alone.
func (p *person) listed() radio.Contact {
	contact, err := p.w.config.Driver.ParseNode(string(p.ID))
	p.w.must(err)
	return contact
}

func (p *person) says(texts ...string) {
	for _, text := range texts {
		p.Say(text)
		p.w.wait(p.w.beat)
	}
}

// sends puts a packet of a chosen id in the base radio, as a retry or a replay would.
func (p *person) sends(id uint32, text string) {
	if p.w.isMeshCore() {
		p.w.mesh.Base.MeshCore().Inject(simcore.Incoming{From: p.Key, Timestamp: id, Text: text})
		p.w.wait(p.w.beat)
		return
	}
	p.forges(text, func(packet *wire.Packet) { packet.Id = id })
}

// forges has a Meshtastic base report the person's encrypted direct message, changed.
func (p *person) forges(text string, change func(*wire.Packet)) {
	packet := &wire.Packet{
		From: number(p.ID), To: number(p.w.mesh.Base.ID), Id: uint32(time.Now().UnixMilli()), HopStart: 3, HopLimit: 3,
		PkiEncrypted: true, PublicKey: p.Key[:], Transport: wire.Transport_TRANSPORT_LORA,
		Body: &wire.Packet_Decoded{Decoded: &wire.Data{Port: wire.Port_PORT_TEXT, Payload: []byte(text)}},
	}
	change(packet)
	p.w.mesh.Base.Meshtastic().Inject(packet)
	p.w.wait(p.w.beat)
}

func number(id radio.NodeID) uint32 {
	n, _ := strconv.ParseUint(string(id[1:]), 16, 32)
	return uint32(n)
}

// isOverheard makes the base hear a packet from the person that is no message.
func (p *person) isOverheard() {
	if p.w.isMeshCore() {
		p.w.mesh.Base.MeshCore().HearAdvert(simcore.Contact{Key: p.Key, Name: "Ada", Kind: simcore.Person})
	} else {
		p.Meshtastic().Announce()
	}
	p.w.wait(p.w.beat)
}

// unread leaves out the warning that the hour runs low, which has stories of its own.
func (p *person) unread() (texts []string) {
	for len(p.Received()) > 0 {
		if text := (<-p.Received()).Text; text != airLow && (text != slow || !p.w.patient) {
			texts = append(texts, strings.TrimSuffix(text, "\n"+airLow))
		}
	}
	return texts
}

// receives waits for that many texts, and then long enough to be sure that no other follows.
func (p *person) receives(count int) []string {
	p.w.Helper()
	p.w.within(5*time.Minute, func() bool { return len(p.Received()) >= count })
	p.w.wait(quiet)
	texts := p.unread()
	if len(texts) != count {
		p.w.Fatalf("got %q, want %d texts", texts, count)
	}
	return texts
}

func (p *person) reads(want ...string) {
	p.w.Helper()
	if got := p.receives(len(want)); !slices.Equal(got, want) {
		p.w.Fatalf("read %q, want %q", got, want)
	}
}

func (p *person) readsNothing() {
	p.w.Helper()
	p.reads()
}

// isRefused says each text in turn, and expects the line and that the host sees nothing.
func (p *person) isRefused(line string, texts ...string) {
	p.w.Helper()
	for _, text := range texts {
		p.says(text)
		if got := p.receives(1)[0]; got != line {
			p.w.Fatalf("%q got %q, want %q", text, got, line)
		}
	}
	p.w.host.getsNothing()
}

var approval = regexp.MustCompile(`/approve( \d+)?`)

// isAsked expects a question, given without its code, and returns the words that approve it.
func (p *person) isAsked(question string) string {
	p.w.Helper()
	line := p.receives(1)[0]
	words := approval.FindString(line)
	p.w.equal("the question", strings.Replace(line, words, "/approve", 1), question)
	return words
}

func (p *person) isAskedToRun(command string) string {
	p.w.Helper()
	return p.isAsked("Reply /approve or /deny (once only). Run: " + command + " — risky")
}

// starts says something, and returns the turn that the host is given for it.
func (p *person) starts(text string) *turn {
	p.w.Helper()
	p.says(text)
	return p.w.host.gets(p, text)
}

// chats is one whole exchange.
func (p *person) chats(text string) {
	p.w.Helper()
	p.starts(text).answers("Re: " + text)
	p.reads("Re: " + text)
}

func (p *person) status() adapter.NodeStatus {
	nodes := p.w.gateway.Status().Nodes
	return nodes[slices.IndexFunc(nodes, func(node adapter.NodeStatus) bool { return node.ID == p.ID })]
}

// answerOf is a text of that many full parts, and the parts. Each is one word, so no other split is as good.
func (w *world) answerOf(count int) (text string, parts []string) {
	for i := range count {
		word := strings.Repeat(string(rune('a'+i)), w.partBytes()-len("1/2 "))
		text += word + " "
		parts = append(parts, fmt.Sprintf("%d/%d %s", i+1, count, word))
	}
	return text, parts
}

// setPhoneClocks chooses between true timestamps and, for stories on other rules, those that the MeshCore guard never doubts.
func (w *world) setPhoneClocks(truthful bool) {
	if w.isMeshCore() {
		for _, node := range w.mesh.People {
			node.MeshCore().Configure(func(s *simcore.Settings) { s.NeverForgeable = !truthful })
		}
	}
}
