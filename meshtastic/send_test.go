package meshtastic

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

func TestSendSetsEveryFieldAndAFreshID(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.open()
		seen := map[uint32]bool{0: true}
		for i := range 50 {
			got := f.sendText(radio.Packet{WantAck: i%2 == 0, Attempt: i})
			want := &wire.Packet{
				From: self, To: peer, Id: got.GetId(), HopLimit: 2, WantAck: i%2 == 0, PkiEncrypted: true, PublicKey: peerKey[:],
				Body: &wire.Packet_Decoded{Decoded: &wire.Data{Port: wire.Port_PORT_TEXT, Payload: []byte("hello"), Bitfield: new(uint32(0))}},
			}
			if !proto.Equal(got, want) || seen[got.GetId()] {
				t.Fatalf("got %v, want %v with a fresh id", got, want)
			}
			seen[got.GetId()] = true
		}
	})
}

func TestSendRefuses(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.open()
		refused := func(ctx context.Context, to radio.Contact, text string) {
			t.Helper()
			if err := f.conn.Send(ctx, radio.Packet{To: to, Text: text}); !errors.Is(err, radio.ErrNotSent) {
				t.Errorf("%d bytes to %v: %v", len(text), to, err)
			}
		}
		for _, id := range []radio.NodeID{"", "!ffffffff", "!00000000", "!11111111"} {
			refused(t.Context(), radio.Contact{ID: id, Key: peerKey}, "hi")
		}
		refused(t.Context(), radio.Contact{ID: peerContact.ID}, "hi")
		refused(t.Context(), peerContact, "")
		refused(t.Context(), peerContact, strings.Repeat("x", 221))
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		for range 50 {
			refused(ended, peerContact, "hi")
		}
		f.conn.Close()
		refused(t.Context(), peerContact, "hi")
		equal(t, "texts written", len(f.packets(wire.Port_PORT_TEXT)), 0)
	})
}

func TestHopLimitFitsThePath(t *testing.T) {
	for _, c := range []struct {
		configured uint32
		packet     radio.Packet
		want       uint32
	}{
		{3, radio.Packet{Relays: 0}, 2},
		{3, radio.Packet{Relays: 1}, 3},
		{3, radio.Packet{Relays: 3}, 3},
		{3, radio.Packet{Relays: 5}, 5},
		{7, radio.Packet{Relays: 2}, 4},
		{3, radio.Packet{Relays: 40}, 7},
		{5, radio.Packet{Relays: radio.UnknownRelays}, 5},
		{5, radio.Packet{Relays: 0, Reroute: true}, 5},
		{3, radio.Packet{Relays: 5, Reroute: true}, 5},
	} {
		withFake(t, func(t *testing.T, f *fake) {
			f.lora.HopLimit = c.configured
			f.open()
			equal(t, fmt.Sprintf("%+v", c), f.sendText(c.packet).GetHopLimit(), c.want)
		})
	}
}

func TestFullQueueIsWaitedOn(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.habits.free = 0
		f.open()
		ctx, cancel := context.WithTimeout(t.Context(), 12*time.Second)
		defer cancel()
		if err := f.conn.Send(ctx, radio.Packet{To: peerContact, Text: "late"}); !errors.Is(err, radio.ErrNotSent) {
			t.Fatal(err)
		}
		// Room comes unannounced, and the first requests after that are lost.
		time.AfterFunc(3*time.Second, func() { f.set(func(h *habits) { h.free, h.ignoreRequests = 1, 4 }) })
		start := time.Now()
		f.sendText(radio.Packet{})
		if waited := time.Since(start); waited < 3*time.Second || waited > 5*time.Second {
			t.Errorf("waited %v", waited)
		}
		equal(t, "texts written", len(f.packets(wire.Port_PORT_TEXT)), 1)
	})
}

func TestOnlyCloseInterruptsAWrite(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.open()
		f.set(func(h *habits) { h.stopping = true })
		f.sendText(radio.Packet{})
		ctx, cancel := context.WithTimeout(t.Context(), 12*time.Second)
		defer cancel()
		time.AfterFunc(13*time.Second, func() { f.conn.Close() })
		start := time.Now()
		err := f.conn.Send(ctx, radio.Packet{To: peerContact, Text: "stuck"})
		if err == nil || errors.Is(err, radio.ErrNotSent) || time.Since(start) != 13*time.Second+goodbyeLimit {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
	})
}

func TestReceipts(t *testing.T) {
	nak := func(from uint32, reason wire.Reason) func(uint32) *wire.FromRadio {
		return func(id uint32) *wire.FromRadio { return fromMesh(routing(from, id, reason)) }
	}
	result := func(reason wire.Reason) func(uint32) *wire.FromRadio {
		return func(id uint32) *wire.FromRadio { return status(id, reason, 1) }
	}
	overTheAir := func(id uint32) *wire.FromRadio {
		packet := routing(self, id, wire.Reason_REASON_KEY_MISMATCH)
		packet.Transport = wire.Transport_TRANSPORT_LORA
		return fromMesh(packet)
	}
	type script = []func(uint32) *wire.FromRadio
	for name, c := range map[string]struct {
		script script
		want   []radio.Outcome
	}{
		"a third node's ack":    {script{nak(stranger, 0)}, []radio.Outcome{radio.Relayed}},
		"a third node's nak":    {script{nak(stranger, 6)}, []radio.Outcome{radio.Unanswered}},
		"a late ack":            {script{nak(self, 5), nak(peer, 0)}, []radio.Outcome{radio.Unanswered, radio.Delivered}},
		"the peer cannot deny":  {script{nak(peer, 39)}, []radio.Outcome{radio.Unanswered}},
		"our number on the air": {script{overTheAir}, []radio.Outcome{radio.Unanswered}},
		"status lost":           {script{nak(self, 39)}, []radio.Outcome{radio.KeyMissing}},
		"notification lost":     {script{result(9), nak(self, 9)}, []radio.Outcome{radio.DutyLimit}},
		"queue full":            {script{result(32)}, []radio.Outcome{radio.QueueFull}},
		"another refusal":       {script{result(4), nak(self, 4)}, []radio.Outcome{radio.Refused}},
		"another packet's ack":  {script{func(id uint32) *wire.FromRadio { return nak(peer, 0)(id + 1) }}, nil},
	} {
		withFake(t, func(t *testing.T, f *fake) {
			f.open()
			id := f.sendText(radio.Packet{WantAck: true}).GetId()
			var events []radio.Event
			for _, step := range c.script {
				events = append(events, f.say(step(id))...)
			}
			equal(t, name, outcomes(events), c.want)
			for _, receipt := range only[radio.Receipt](events) {
				equal(t, "ticket", receipt.Ticket, 7)
			}
		})
	}
}

func TestAnAcknowledgementShowsTheLongerWay(t *testing.T) {
	for _, c := range []struct{ start, left, hops uint32 }{{2, 2, 1}, {3, 2, 2}, {3, 3, 2}, {2, 0, 3}, {5, 5, 4}, {0, 0, 0}} {
		withFake(t, func(t *testing.T, f *fake) {
			f.open()
			ack := routing(peer, f.sendText(radio.Packet{}).GetId(), 0)
			ack.HopStart, ack.HopLimit = c.start, c.left
			equal(t, fmt.Sprint(c), only[radio.Receipt](f.say(fromMesh(ack))), []radio.Receipt{{Ticket: 7, Outcome: radio.Delivered, Hops: int(c.hops)}})
		})
	}
}

func TestRadioThatCannotTransmitIsNotMissingAKey(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.lora.Region = regionUnset
		f.open()
		id := f.sendText(radio.Packet{}).GetId()
		equal(t, "outcome", outcomes(f.say(status(id, 34, 16))), []radio.Outcome{radio.Refused})
	})
}

func TestAnAdvertHasTheKeyThatTheRadiosOwnEntryStillLacks(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.own.User.PublicKey, f.security.PublicKey = nil, selfKey[:]
		f.open()
		if _, err := f.conn.(*session).Advertise(t.Context(), false, nil); err != nil {
			t.Fatal(err)
		}
		equal(t, "announced", f.packets(wire.Port_PORT_NODEINFO)[0].GetDecoded().GetPayload(), encode(&wire.User{LongName: []byte("Base"), PublicKey: selfKey[:]}))
	})
}

func TestTriesAreBounded(t *testing.T) {
	all := tries{byID: map[uint32]*try{}}
	for range 10 * len(all.ring) {
		all.add(&try{to: peer})
	}
	equal(t, "remembered", len(all.byID), len(all.ring))
}

func TestKeepWritesOnlyWhatTheListLacks(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.extra[0].GetNode().Verified, f.extra[0].GetNode().Favorite = true, true
		f.open()
		keep := func(why string, contact radio.Contact, writes int) *wire.Contact {
			t.Helper()
			before := len(f.changes())
			if err := errors.Join(f.conn.Keep(t.Context(), contact), f.conn.Keep(t.Context(), contact)); err != nil {
				t.Fatal(err)
			}
			changes := f.changes()
			if equal(t, why, len(changes)-before, writes); len(changes) == 0 {
				return nil
			}
			return changes[len(changes)-1].GetAddContact()
		}
		keep("listed", peerContact, 0)

		got := keep("another key", radio.Contact{ID: peerContact.ID, Key: otherKey}, 1)
		want := &wire.Contact{Number: peer, Verified: true, User: &wire.User{
			Id: []byte("!22222222"), LongName: []byte("Hill walker"), ShortName: []byte("HW"), Hardware: 9, PublicKey: otherKey[:],
		}}
		if !proto.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}

		f.say(fromMesh(dm("shows which key the radio holds", 0)))
		keep("proved", peerContact, 0)

		f.say(status(f.sendText(radio.Packet{}).GetId(), wire.Reason_REASON_RECIPIENT_KEY_UNKNOWN, 16))
		keep("evicted", peerContact, 1)

		f.say(fromMesh(carrying(stranger, wire.Port_PORT_NODEINFO, &wire.User{PublicKey: otherKey[:]})))
		got = keep("only announced", radio.Contact{ID: "!33333333", Key: otherKey}, 1)
		equal(t, "name", string(got.GetUser().GetLongName()), "Meshtastic 3333")
	})
}

func TestKeepSaysWhyItCannot(t *testing.T) {
	for want, change := range map[string]func(*fake){
		"managed":          func(f *fake) { f.security.Managed = true },
		"2.6.8":            func(f *fake) { f.firmware = "2.6.4" },
		"ignore !33333333": func(f *fake) { f.lora.IgnoredNodes = []uint32{stranger} },
		"stop ignoring":    func(f *fake) { f.extra[0].GetNode().Number, f.extra[0].GetNode().Ignored = stranger, true },
		"own radio":        func(f *fake) { f.own.Number = stranger },
	} {
		withFake(t, func(t *testing.T, f *fake) {
			change(f)
			f.open()
			if err := f.conn.Keep(t.Context(), radio.Contact{ID: "!33333333", Key: otherKey}); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

func TestAKeptKeyIsRestoredWhenItsNodeCannotBeRead(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*fake)
		writes int
	}{
		"it is made a favourite":        {func(*fake) {}, 1},
		"a favourite is never dropped":  {func(f *fake) { f.extra[0].GetNode().Favorite = true }, 0},
		"this role makes no favourites": {withRole(wire.Role_ROLE_CLIENT_BASE), 2},
	} {
		withFake(t, func(t *testing.T, f *fake) {
			c.change(f)
			f.open()
			if err := f.conn.Keep(t.Context(), peerContact); err != nil {
				t.Fatal(err)
			}
			for range 90 {
				for _, from := range []uint32{peer, stranger} {
					f.say(fromMesh(&wire.Packet{From: from, To: self, Body: &wire.Packet_Encrypted{Encrypted: []byte("x")}}))
				}
				time.Sleep(time.Minute)
			}
			equal(t, name, len(f.changes()), c.writes)
			for _, change := range f.changes() {
				if change.GetSetFavorite() != peer {
					equal(t, "key", keyOf(change.GetAddContact().GetUser().GetPublicKey()), peerKey)
				}
			}
		})
	}
}
