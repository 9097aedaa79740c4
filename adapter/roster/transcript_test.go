package roster_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"radio-dm-gateway/adapter/roster"
	"radio-dm-gateway/radio"
	"radio-dm-gateway/tests/transcript"
)

// The inputs, where a NODE and a KEY are names, and newer firmware gives a node the id new-KEY:
//
//	start|restart [NODE[:KEY] ...]    with that allowlist; a restart keeps only what is stored
//	message NODE "text" key=KEY [id=N] [proof=forgeable] [reaction=yes]
//	announce NODE key=KEY
//	trust NODE [key=KEY] | forget NODE
//	pair                              with the code 1234 5678
//	recipient NODE
//	disk good|full
//	wait 10m
func TestTranscripts(t *testing.T) {
	transcript.Run(t, func(story *transcript.Story) func(transcript.Input) {
		return (&player{Story: story, packets: map[radio.NodeID]roster.Packets{}}).play
	})
}

// player is the shell and the disk.
type player struct {
	*transcript.Story
	roster   *roster.Roster
	pins     roster.Pins
	packets  map[radio.NodeID]roster.Packets
	diskFull bool
	lastID   int
}

func keyNamed(name string) (key radio.Key) {
	copy(key[:], name)
	return key
}

func nameOf(key radio.Key) string { return string(bytes.TrimRight(key[:], "\x00")) }

var driver = radio.Driver{
	ParseNode: func(text string) (radio.Contact, error) { return radio.Contact{ID: radio.NodeID(text)}, nil },
	IDOfKey:   func(key radio.Key) radio.NodeID { return radio.NodeID("new-" + nameOf(key)) },
}

func (p *player) play(in transcript.Input) {
	switch in.Verb {
	case "start", "restart":
		p.start(in.Args)
	case "pair":
		p.roster.Pairing.Open(p.Now, 12345678)
	case "disk":
		p.diskFull = in.Arg(0) == "full"
	case "wait":
		p.Now = p.Now.Add(in.Duration(0))
	default:
		p.playNode(in, radio.Contact{ID: radio.NodeID(in.Arg(0)), Key: keyNamed(transcript.Option(in, "key", ""))})
	}
}

func (p *player) playNode(in transcript.Input, contact radio.Contact) {
	switch in.Verb {
	case "message":
		p.lastID++
		p.message(radio.Message{
			From: contact.ID, Key: contact.Key, Text: in.Arg(1), ID: uint64(transcript.Option(in, "id", 1000+p.lastID)),
			Proof: radio.Proof(transcript.Option(in, "proof", string(radio.Proved))), Reaction: transcript.Option(in, "reaction", false),
		})
	case "announce":
		if id, save := p.roster.Overhear(contact); save {
			p.save(id)
		}
	case "trust":
		p.trust(contact)
	case "forget":
		if err := p.roster.Forget(contact.ID, false); err != nil {
			p.Printf("error: %v", err)
		}
		p.save(contact.ID)
	case "recipient":
		if to := p.roster.Recipient(contact.ID).Contact(); to.ID == "" {
			p.Printf("none")
		} else {
			p.Printf("%s under %s", to.ID, nameOf(to.Key))
		}
	default:
		in.Unknown()
	}
}

func (p *player) start(list []string) {
	var listed []radio.Contact
	for _, entry := range list {
		id, key, _ := strings.Cut(entry, ":")
		listed = append(listed, radio.Contact{ID: radio.NodeID(id), Key: keyNamed(key)})
	}
	p.roster = roster.New(driver, "gateway", listed, p.pins)
	for _, id := range p.roster.IDs() {
		p.roster.Restore(id, p.packets[id])
	}
	p.roster.LinkUp(radio.Contact{ID: "base", Key: keyNamed("base")})
}

func (p *player) message(packet radio.Message) {
	switch v := p.roster.Admit(p.Now, packet); {
	case v.Pairs:
		p.Printf("pairs")
		p.trust(radio.Contact{ID: packet.From, Key: packet.Key})
		p.roster.Paired(p.Now, packet)
	case v.Refusal != "":
		p.Printf("refused, %s %s", v.Refusal, strings.TrimSuffix(fmt.Sprintf("(%s)", v.Advice), "()"))
	default:
		p.Printf("heard as %s: %q %s", v.Node, v.Text, strings.TrimSuffix(fmt.Sprintf("(%s)", v.Doubt), "()"))
		if p.packets[v.Node] = p.roster.Packets(v.Node); v.SavePins {
			p.save(v.Node)
		}
	}
}

func (p *player) trust(contact radio.Contact) {
	switch _, replaced, err := p.roster.Trust(contact, radio.Key{}); {
	case err != nil:
		p.Printf("error: %v", err)
		return
	case replaced:
		p.Printf("the old key's work must end")
	}
	p.save(contact.ID)
}

func (p *player) save(id radio.NodeID) {
	err := errors.New("the disk is full")
	if !p.diskFull {
		content, _ := json.Marshal(p.roster.Pins())
		p.pins = roster.Pins{}
		err = json.Unmarshal(content, &p.pins)
	}
	if p.roster.Saved(id, err) {
		p.Printf("the pin is taken back")
	}
}
