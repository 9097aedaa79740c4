package recording

import (
	"bytes"
	"encoding/hex"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"radio-dm-gateway/meshtastic/wire"
)

// marker is as long as a key, so that it passes for one.
var marker = []byte(strings.Repeat("SECR", 8))

func leaks(kept []byte) bool {
	return slices.ContainsFunc([]string{"SEC", "ECR", "CRS", "RSE"}, func(part string) bool { return bytes.Contains(kept, []byte(part)) })
}

// captures returns each real frame in a driver's testdata, by file.
func captures(t testing.TB, driver string) map[string][][]byte {
	paths, _ := filepath.Glob("../../" + driver + "/testdata/*.hex")
	if len(paths) < 30 {
		t.Fatalf("%d captures of %s", len(paths), driver)
	}
	all := map[string][][]byte{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, line := range regexp.MustCompile(`(?m)^[0-9a-f]+$`).FindAllString(string(text), -1) {
			frame, _ := hex.DecodeString(strings.TrimPrefix(line, "94c3"))
			if driver == "meshtastic" {
				frame = frame[2:]
			}
			name := strings.TrimSuffix(filepath.Base(path), ".hex")
			all[name] = append(all[name], frame)
		}
	}
	return all
}

// plant puts the marker in every field of bytes that is not public, and in a field that is not yet known.
func plant(m protoreflect.Message) {
	public := []protoreflect.Name{"id", "long_name", "short_name", "public_key", "firmware", "payload"}
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		switch field := fields.Get(i); {
		case field.Message() != nil && m.Has(field):
			plant(m.Mutable(field).Message())
		case field.Kind() == protoreflect.BytesKind && !slices.Contains(public, field.Name()) && (field.ContainingOneof() == nil || m.Has(field)):
			m.Set(field, protoreflect.ValueOf(marker))
		}
	}
	m.SetUnknown(protowire.AppendBytes(protowire.AppendTag(m.GetUnknown(), 900, protowire.BytesType), marker))
}

func hasUnknown(m protoreflect.Message) (found bool) {
	m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		found = field.Message() != nil && hasUnknown(value.Message())
		return !found
	})
	return found || len(m.GetUnknown()) > 0
}

func unmarshal[M proto.Message](t *testing.T, encoded []byte, into M) M {
	t.Helper()
	if err := proto.Unmarshal(encoded, into); err != nil {
		t.Fatal(err)
	}
	return into
}

func TestRealMeshtasticFramesKeepNoMarker(t *testing.T) {
	for file, frames := range captures(t, "meshtastic") {
		for _, encoded := range frames {
			frame := unmarshal(t, encoded, &wire.FromRadio{})
			if data := frame.GetPacket().GetDecoded(); data != nil {
				data.Payload = protowire.AppendBytes(protowire.AppendTag(data.Payload, 900, protowire.BytesType), marker)
			}
			plant(frame.ProtoReflect())
			kept := scrubMeshtastic(frame)
			back := unmarshal(t, kept, &wire.FromRadio{})
			if leaks(kept) || hasUnknown(back.ProtoReflect()) || back.GetPacket().GetId() != frame.GetPacket().GetId() {
				t.Errorf("%s: kept %q", file, kept)
			}
			if again := scrubEncodedMeshtastic(kept); !bytes.Equal(again, kept) {
				t.Errorf("%s: %x is read back as %x", file, kept, again)
			}
		}
	}
}

func scrubbedPayload(t *testing.T, port wire.Port, payload []byte) []byte {
	packet := &wire.Packet{Body: &wire.Packet_Decoded{Decoded: &wire.Data{Port: port, Payload: payload}}}
	kept := scrubMeshtastic(&wire.FromRadio{Body: &wire.FromRadio_Packet{Packet: packet}})
	return unmarshal(t, kept, &wire.FromRadio{}).GetPacket().GetDecoded().GetPayload()
}

func TestNoPortKeepsAMarkerInAnyField(t *testing.T) {
	for port := range wire.Port(512) {
		for number := protowire.Number(1); number < 40; number++ {
			if port == wire.Port_PORT_NODEINFO && slices.Contains([]protowire.Number{1, 2, 3, 8}, number) {
				continue // id, names and public key
			}
			payload := protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), marker)
			kept := scrubbedPayload(t, port, payload)
			if leaks(kept) || port > 67 && len(kept) != len(payload) {
				t.Fatalf("port %d, field %d: kept %q", port, number, kept)
			}
			if port != wire.Port_PORT_TEXT {
				unmarshal(t, kept, &wire.Opaque{})
			}
		}
	}
	if kept := scrubbedPayload(t, wire.Port_PORT_TEXT, []byte("123456é")); string(kept) != "xxxxxxxx" {
		t.Errorf("a text became %q", kept)
	}
}

func TestPositionsInOneCellCannotBeToldApart(t *testing.T) {
	scrubbed := func(north, east int32) []byte {
		position := &wire.Position{Latitude: &north, Longitude: &east}
		all := scrubbedPayload(t, wire.Port_PORT_POSITION, encode(position))
		all = append(all, scrubMeshtastic(&wire.FromRadio{Body: &wire.FromRadio_Node{Node: &wire.Node{Position: position}}})...)
		for code, at := range []int{codeSelf: 36, codeContact: 136, codeStranger: 136} {
			frame := make([]byte, 148)
			le.PutUint32(frame[at:], uint32(north/10))
			le.PutUint32(frame[at+4:], uint32(east/10))
			if frame[0] = byte(code); at > 0 {
				all = append(all, scrubMeshCore(frame)...)
			}
		}
		return all
	}
	here, near, far := scrubbed(465_100_001, -79_500_001), scrubbed(465_250_007, -79_400_003), scrubbed(466_100_001, -79_500_001)
	if !bytes.Equal(here, near) || bytes.Equal(here, far) {
		t.Errorf("here %x\nnear %x\nfar  %x", here, near, far)
	}
}

func TestRealMeshCoreFramesKeepNoMarker(t *testing.T) {
	// Where each kind of frame can hide something. A kind that is not listed can do so anywhere.
	hiding := map[byte][][2]int{
		codeDevice: {{4, 8}, {82, 255}}, codeSelf: {{90, 255}}, codeContact: {{44, 100}, {124, 132}, {148, 255}}, codeStranger: {{44, 100}, {124, 132}, {148, 255}},
		codeText: {{16, 255}}, codeOldText: {{13, 255}}, codeChannel: {{11, 255}}, codeOldChannel: {{8, 255}},
		codeAdvert: {{33, 255}}, codePath: {{33, 255}}, codeEvicted: {{33, 255}}, codeError: {{2, 255}}, codeSent: {{2, 255}}, codePacketHeard: {{11, 255}},
	}
	all := captures(t, "meshcore")
	for code := range 256 {
		all["any code"] = append(all["any code"], []byte{byte(code)})
	}
	for file, frames := range all {
		for _, captured := range frames {
			frame := append(slices.Clone(captured), make([]byte, 255-len(captured))...)
			spans, listed := hiding[frame[0]]
			if !listed {
				spans = [][2]int{{1, 255}}
			}
			for _, span := range spans {
				copy(frame[span[0]:span[1]], bytes.Repeat(marker, 8))
			}
			if kept := scrubMeshCore(frame); leaks(kept) || listed && len(kept) != len(frame) {
				t.Errorf("%s: kept %q", file, kept)
			}
			if kept := scrubMeshCore(captured); !bytes.Equal(scrubMeshCore(kept), kept) {
				t.Errorf("%s: %x is not read back as it is", file, kept)
			}
		}
	}
}

func TestARawPacketKeepsItsRouteAndSizeAlone(t *testing.T) {
	for kind := range byte(16) {
		for route := range byte(4) {
			want := []byte{codePacketHeard, 20, 200, kind<<2 | route}
			frame := slices.Clone(want)
			if route == 0 || route == 3 {
				want, frame = append(want, 0, 0, 0, 0), append(frame, marker[:4]...)
			}
			want, frame = append(want, 1, 0xaa), append(frame, 1, 0xaa)
			if kind == 2 || kind == 8 {
				want, frame = append(want, 7, 9), append(frame, 7, 9)
			}
			want, frame = append(want, make([]byte, len(marker))...), append(frame, marker...)
			if kept := scrubMeshCore(frame); !bytes.Equal(kept, want) {
				t.Errorf("%x became %x", frame, kept)
			}
		}
	}
}

func TestAKeyThatHasRunIntoTheNextFrameIsNotKept(t *testing.T) {
	user := &wire.User{PublicKey: slices.Concat([]byte("\x01\x94\xc3\x00\x40"), marker)[:32]}
	advert := slices.Concat([]byte{codeAdvert, 1, '>', 48, 0, codeText}, marker)[:33]
	if kept := slices.Concat(scrubbedPayload(t, wire.Port_PORT_NODEINFO, encode(user)), scrubMeshCore(advert)); leaks(kept) {
		t.Errorf("kept %q", kept)
	}
}
