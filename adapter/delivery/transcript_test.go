package delivery_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/internal/text/parts"
	"radio-dm-gateway/radio"
	"radio-dm-gateway/tests/transcript"
)

// The inputs, where NODE is a name:
//
//	start [nodes=ada,bob] [radio=meshcore] [modem=LongSlow] [firmware=2.8.0] [SETTING=VALUE, as delivery=confirmed max-per-hour=3]
//	restart [the same options]       keeps only what is stored
//	reply|notice|question|news|line NODE "text" | parts=N [from=a] [mark=TEXT] [repeat=yes]
//	heard NODE [relays=N]            a message from it
//	overheard|hurry|urgent|stop NODE
//	away|back NODE                   whether its radio acknowledges
//	lose NODE [packets=N]            its next packets are not acknowledged
//	refuse OUTCOME [wait=5m]         our radio turns the next packet down
//	link down|up [modem=LongSlow]    an up with no down before it keeps the receipts that are to come
//	wait 10m [pings=no]              with pings=no they are counted, not listed
//	usage NODE
func TestTranscripts(t *testing.T) {
	transcript.Run(t, func(story *transcript.Story) func(transcript.Input) {
		return (&player{Story: story, relays: map[radio.NodeID]int{}, away: map[radio.NodeID]bool{}, losing: map[radio.NodeID]int{}}).play
	})
}

// player is the shell, and a radio that takes each packet at once and loses only what the story says.
type player struct {
	*transcript.Story
	outbox    *delivery.Outbox
	info      radio.Info
	driver    radio.Driver
	options   sim.Options
	partBytes int
	nodes     []radio.NodeID
	exchange  event.Exchange
	wake      time.Time

	relays, losing map[radio.NodeID]int
	away           map[radio.NodeID]bool
	refusal        radio.Receipt
	// receipts are those to come, soonest first.
	receipts []receipt
	// pings counts them while they are not listed.
	pings *int
}

type receipt struct {
	radio.Receipt
	at time.Time
}

var classes = []event.Class{event.Reply, event.Notice, event.Question, event.News, event.Line}

func (p *player) play(in transcript.Input) {
	switch {
	case in.Verb == "start", in.Verb == "restart":
		p.start(in)
	case in.Verb == "wait":
		p.wait(in.Duration(0), transcript.Option(in, "pings", true))
	case in.Verb == "refuse":
		p.refusal = radio.Receipt{Outcome: radio.Outcome(in.Arg(0)), Wait: transcript.Option(in, "wait", time.Duration(0))}
	case in.Verb == "link" && in.Arg(0) == "up":
		if modem := transcript.Option(in, "modem", ""); modem != "" {
			p.options.Modem = modem
			p.info = p.askRadio(p.driver, p.options)
		}
		p.outbox.Step(p.Now, delivery.LinkUp{Info: p.info})
	case in.Verb == "link":
		p.outbox.Step(p.Now, delivery.LinkDown{})
		p.receipts = nil
	default:
		p.exchange++
		p.playNode(in, radio.NodeID(in.Arg(0)))
	}
	p.settle()
}

func (p *player) playNode(in transcript.Input, node radio.NodeID) {
	switch class := event.Class(in.Verb); {
	case slices.Contains(classes, class):
		p.outbox.Add(p.Now, delivery.Text{
			Node: node, Exchange: p.exchange, Class: class, Page: parts.Page{Text: in.Text(1, p.partBytes)},
			Kept: class == event.Reply || class == event.Notice, AtOnce: class == event.Question,
			Mark: transcript.Option(in, "mark", ""), Repeat: transcript.Option(in, "repeat", "") == "yes",
		})
	case in.Verb == "heard":
		p.relays[node] = transcript.Option(in, "relays", p.relays[node])
		p.outbox.Step(p.Now, delivery.Heard{Node: node, Relays: p.relays[node]})
	case in.Verb == "overheard":
		p.outbox.Step(p.Now, delivery.Overheard{Node: node})
	case in.Verb == "hurry":
		p.outbox.Step(p.Now, delivery.Hurry{Node: node})
	case in.Verb == "urgent":
		p.outbox.Step(p.Now, delivery.Lift{Node: node, Exchange: p.exchange})
	case in.Verb == "stop":
		p.outbox.Withdraw(p.Now, node, event.Stopped, func(delivery.Text) bool { return true })
	case in.Verb == "away", in.Verb == "back":
		p.away[node] = in.Verb == "away"
	case in.Verb == "lose":
		p.losing[node] = transcript.Option(in, "packets", 1)
	case in.Verb == "usage":
		usage, room := p.outbox.Usage(p.Now), p.outbox.Room(p.Now, node)
		p.Printf("%d/%d packets, %.0f/%.0f s; room for %d packets", usage.PacketsUsed, usage.PacketLimit, usage.AirUsed, usage.AirLimit, room.Packets)
	default:
		in.Unknown()
	}
}

func (p *player) start(in transcript.Input) {
	options := sim.Options{Radio: transcript.Option(in, "radio", "meshtastic"), Firmware: transcript.Option(in, "firmware", "")}
	block := map[string]any{"url": "meshcore+tcp://base"}
	if options.Radio == "meshtastic" {
		block["url"], options.Modem = "tcp://base", "LongFast"
	}
	options.Modem = transcript.Option(in, "modem", options.Modem)
	for _, name := range strings.Fields("delivery min-gap-seconds max-per-hour airtime-percent chunk-bytes max-chunks") {
		if value := transcript.Option(in, name, ""); value != "" {
			block[name] = value
		}
	}
	s, err := settings.Read(block, func(string) string { return "" })
	p.must(err)
	p.driver, p.options = s.Driver, options
	p.info, p.partBytes, p.receipts = p.askRadio(s.Driver, options), s.ChunkBytes, nil

	var stored struct {
		Hour delivery.Hour
		Kept map[radio.NodeID]delivery.Kept
	}
	if in.Verb == "restart" {
		kept := map[radio.NodeID]delivery.Kept{}
		for _, node := range p.nodes {
			kept[node] = p.outbox.Kept(node)
		}
		content, err := json.Marshal(map[string]any{"Hour": p.outbox.Hour(), "Kept": kept})
		p.must(cmp.Or(err, json.Unmarshal(content, &stored)))
	}
	p.outbox, p.nodes = delivery.New(delivery.Config{
		Driver: s.Driver, Limits: s.Limits, Lifted: s.Lifted, PartBytes: s.ChunkBytes, MaxParts: s.MaxChunks, Policy: delivery.DefaultPolicy,
	}), nil
	p.outbox.Restore(p.Now, stored.Hour, stored.Kept)
	p.outbox.Step(p.Now, delivery.LinkUp{Info: p.info})
	for name := range strings.SplitSeq(transcript.Option(in, "nodes", "ada"), ",") {
		p.nodes = append(p.nodes, radio.NodeID(name))
		p.outbox.Step(p.Now, delivery.Allowed{Node: radio.NodeID(name), Allowed: true, Key: radio.Key{1}})
	}
}

// askRadio gets a real driver's prices.
func (p *player) askRadio(driver radio.Driver, options sim.Options) (info radio.Info) {
	synctest.Test(p.T, func(t *testing.T) {
		mesh, err := sim.New(options)
		if err != nil {
			t.Fatal(err)
		}
		defer mesh.Close()
		conn, err := driver.Open(t.Context(), mesh.Base.Connect())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		info = conn.Info()
	})
	return info
}

func (p *player) must(err error) {
	if err != nil {
		p.Fatal(err)
	}
}

func (p *player) wait(d time.Duration, listPings bool) {
	if !listPings {
		p.pings = new(0)
	}
	for end := p.Now.Add(d); p.Now.Before(end); p.settle() {
		if p.Now = end; !p.wake.IsZero() && p.wake.Before(p.Now) {
			p.Now = p.wake
		}
		if len(p.receipts) > 0 && !p.receipts[0].at.After(p.Now) {
			p.Now = p.receipts[0].at
			p.outbox.Step(p.Now, p.receipts[0].Receipt)
			p.receipts = p.receipts[1:]
		}
	}
	if !listPings {
		p.Printf("%d pings", *p.pings)
	}
	p.pings = nil
}

func (p *player) settle() {
	for {
		ready := p.outbox.Ready(p.Now)
		for _, outcome := range ready.Outcomes {
			p.print(outcome.Event)
		}
		if p.wake = ready.Wake; !p.wake.IsZero() && !p.wake.After(p.Now) {
			p.Fatalf("at %s the outbox asks to be woken at once, which would spin", p.Clock(p.Now))
		}
		if ready.Packet == nil {
			return
		}
		p.transmit(*ready.Packet)
	}
}

// print leaves out what the packets show anyway.
func (p *player) print(e event.Event) {
	switch e.Kind {
	case event.Queued, event.Sent, event.Pinged, event.Acked:
	default:
		line := fmt.Sprintf("%s %s %s %s", e.Node, e.Class, e.Kind, e.Reason)
		if !e.Until.IsZero() {
			line += " until " + p.Clock(e.Until)
		}
		p.Printf("%s", line)
	}
}

func (p *player) transmit(packet radio.Packet) {
	node := packet.To.ID
	cost, what := p.info.Cost(len(packet.Text), p.relays[node]), transcript.Quote(packet.Text)
	next := receipt{radio.Receipt{Outcome: radio.Delivered, Hops: p.relays[node] + 1}, p.Now.Add(cost.RoundTrip)}
	if packet.Ping {
		what = "ping"
	} else if !packet.WantAck {
		what, next.Outcome = what+" (asks no ack)", ""
	}
	switch {
	case p.refusal.Outcome != "":
		what, next, p.refusal = what+" refused", receipt{p.refusal, p.Now}, radio.Receipt{}
	case p.away[node] || p.losing[node] > 0:
		what, p.losing[node] = what+" lost", max(p.losing[node]-1, 0)
		next = receipt{at: p.Now.Add(max(cost.RoundTrip, time.Duration(cost.Transmissions)*cost.RetryAfter))}
		if packet.WantAck {
			next.Outcome = radio.Unanswered
		}
	}
	if packet.Ping && p.pings != nil {
		*p.pings++
	} else {
		p.Printf("%s <- %s", node, what)
	}
	if next.Ticket = packet.Ticket; next.Outcome != "" {
		p.receipts = append(p.receipts, next)
		slices.SortStableFunc(p.receipts, func(a, b receipt) int { return a.at.Compare(b.at) })
	}
	p.outbox.Step(p.Now, delivery.Written{})
}
