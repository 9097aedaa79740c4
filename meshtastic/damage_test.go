package meshtastic

import (
	"bytes"
	"crypto/sha512"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

const logLine = "\x1b[34mDEBUG\x1b[0m | 12:00:01 7 [Router] \x1b[34mForwarding to phone\r\n\x1b[0m"

func provedTexts(events []radio.Event) (texts []string) {
	for _, message := range only[radio.Message](events) {
		if message.Proof == radio.Proved {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

// carrier is a packet that anyone can have the radio pass on, and where its payload starts.
func carrier(payload []byte) (frame []byte, header int) {
	packet := dm(string(payload), radioTime)
	packet.PkiEncrypted, packet.PublicKey, packet.RxRssi = false, nil, -90
	packet.GetDecoded().Port = wire.Port_PORT_STORE_FORWARD
	frame = framed(fromMesh(packet))
	return frame, bytes.Index(frame, payload)
}

func TestAHiddenFrameIsNotProvedWhileAnyOfItsCarriersHeaderIsLeft(t *testing.T) {
	hidden := framed(fromMesh(dm("hidden", 0)))
	frame, header := carrier(slices.Concat([]byte(logLine[:30]), hidden, hidden))
	for from := range header {
		for to := from + 1; to <= header+30; to++ {
			if from == 0 && to >= header {
				continue // Nothing is left to tell it from a true frame.
			}
			withFake(t, func(t *testing.T, f *fake) {
				f.open()
				f.write(slices.Concat(frame[:from], frame[to:], []byte(strings.Repeat(logLine, 8))))
				if got := provedTexts(f.events()); got != nil {
					t.Errorf("with bytes %d to %d lost, %q was proved", from, to, got)
				}
				equal(t, "once back in step", provedTexts(f.say(fromMesh(dm("real", 0)))), []string{"real"})
			})
		}
	}
}

func TestAPayloadPromotedToFieldsIsNotProved(t *testing.T) {
	proof, _ := proto.Marshal(&wire.Packet{PublicKey: peerKey[:], PkiEncrypted: true})
	// Its last field, 30, swallows the rest of the frame.
	payload := slices.Concat([]byte("\x22\x06\x08\x01\x12\x02hi"), proof, []byte("\xf2\x01\x00"))
	frame, header := carrier(payload)
	const lost = 6 // From the tag of the packet's data up to the payload.
	frame[header+len(payload)-1] = byte(len(frame) - header - len(payload) + lost)
	withFake(t, func(t *testing.T, f *fake) {
		f.open()
		f.write(slices.Concat(frame[:header-lost], frame[header:], []byte(logLine)))
		messages := only[radio.Message](f.events())
		if last := messages[len(messages)-1]; last.Text != "hi" || last.Proof != radio.Damaged {
			t.Errorf("got %+v", messages)
		}
	})
}

func TestOnlyTheEchoOfARandomIDEndsTheDistrust(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.open()
		f.set(func(h *habits) { h.noEcho = true })
		f.write([]byte{0})
		equal(t, "the owner is told", f.say(status(0, 0, 16)), []radio.Event{radio.Message{Proof: radio.Damaged}})
		time.Sleep(time.Minute)
		got := only[radio.Message](f.say(status(1, 0, 16), fromMesh(dm("early", 0))))
		if len(got) != 1 || got[0].Proof != radio.Damaged || got[0].From != peerContact.ID || got[0].Key != peerKey || got[0].Text != "early" {
			t.Errorf("got %+v", got)
		}
		f.set(func(h *habits) { h.noEcho = false })
		time.Sleep(askAgain + time.Millisecond)
		equal(t, "afterwards", provedTexts(f.say(fromMesh(dm("late", 0)))), []string{"late"})
	})
}

// relaid frames a proved text with its packet's bytes changed.
func relaid(change func(packet []byte) []byte) []byte {
	body := protowire.AppendBytes([]byte{0x12}, change(framed(fromMesh(dm("hi", 0)))[6:]))
	return append([]byte{0x94, 0xc3, byte(len(body) >> 8), byte(len(body))}, body...)
}

func withNewField(packet []byte) []byte {
	signature := sha512.Sum512(packet)
	return protowire.AppendBytes(protowire.AppendTag(packet, 23, protowire.BytesType), signature[:])
}

func TestAnyLegalEncodingIsReadFromAnIntactStream(t *testing.T) {
	for name, change := range map[string]func([]byte) []byte{
		"sender last":    func(p []byte) []byte { return slices.Concat(p[5:], p[:5]) },
		"a field twice":  func(p []byte) []byte { return slices.Concat(p, p[:5]) },
		"a padded tag":   func(p []byte) []byte { return slices.Concat([]byte{p[0] | 0x80, 0}, p[1:]) },
		"as Go lays out": func([]byte) []byte { return encode(dm("hi", 0)) },
		"a new field":    withNewField,
	} {
		withFake(t, func(t *testing.T, f *fake) {
			f.intact = true
			f.open()
			f.write(relaid(change))
			equal(t, name, provedTexts(f.events()), []string{"hi"})
		})
	}
}

func TestANewFieldIsReadFromASerialLine(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.open()
		f.write(relaid(withNewField))
		equal(t, "proved", provedTexts(f.events()), []string{"hi"})
	})
}

func TestAnIntactStreamMayPauseInsideAFrame(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.intact = true
		f.open()
		frame := framed(fromMesh(dm("so\u2014no", 0)))
		at := bytes.LastIndexByte(frame, 0x94)
		f.write(frame[:at])
		time.Sleep(time.Second)
		f.write(frame[at:])
		equal(t, "proved", provedTexts(f.events()), []string{"so\u2014no"})
	})
}

func TestLogTextCostsNoMessage(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.open()
		f.write(slices.Concat([]byte(logLine), framed(fromMesh(dm("one", 0))), []byte(logLine[:9]), framed(fromMesh(dm("two", 0)))))
		equal(t, "proved", provedTexts(f.events()), []string{"one", "two"})
	})
}

func TestATextThatWasCutShortIsNotTransmitted(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.open()
		frame, _ := wire.Frame(packetFrame(f.sendText(radio.Packet{})))
		for cut := 4; cut < len(frame); cut++ {
			var got wire.ToRadio
			if proto.Unmarshal(append(frame[4:cut:cut], strings.Repeat(filler, len(frame)-cut)...), &got) == nil {
				t.Errorf("cut at %d and filled by the next handshake, the radio would send %v", cut, &got)
			}
		}
	})
}
