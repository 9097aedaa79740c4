package recording

import (
	"bytes"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

// meshtasticCell is 0.052 degrees.
const meshtasticCell = 19

// keptFields lists all that a recording keeps of each message of package wire.
var keptFields = map[protoreflect.Name]string{
	"FromRadio":          "packet identity node config module_config channel queue_status metadata rebooted",
	"Packet":             "from to channel decoded encrypted id rx_time rx_snr hop_limit want_ack rx_rssi via_mqtt hop_start public_key pki_encrypted next_hop relay_node transport",
	"Data":               "port payload want_response request_id reply_id emoji bitfield",
	"Routing":            "reason",
	"Telemetry":          "metrics",
	"Metrics":            "battery voltage channel_busy air_used uptime_seconds",
	"Position":           "latitude longitude",
	"User":               "id long_name short_name hardware licensed role public_key unmessagable",
	"Node":               "number user position snr last_heard metrics hops_away favorite ignored verified",
	"QueueStatus":        "result free capacity packet_id",
	"Identity":           "number reboot_count",
	"Metadata":           "firmware hardware has_pki",
	"Config":             "device network lora security",
	"DeviceConfig":       "role",
	"NetworkConfig":      "protocols",
	"LoRaConfig":         "use_preset preset bandwidth spread_factor coding_rate region hop_limit tx_enabled override_duty_cycle",
	"SecurityConfig":     "managed",
	"ModuleConfig":       "mqtt store_forward",
	"MQTTConfig":         "enabled encryption_enabled json_enabled",
	"StoreForwardConfig": "enabled server",
	"Channel":            "index settings role",
	"ChannelSettings":    "uplink_enabled",
}

// keep builds a message from the listed fields of another.
func keep(from protoreflect.Message) protoreflect.Message {
	kept := from.New()
	for listed := range strings.FieldsSeq(keptFields[from.Descriptor().Name()]) {
		field := from.Descriptor().Fields().ByName(protoreflect.Name(listed))
		if !from.Has(field) {
			continue
		}
		value := from.Get(field)
		switch {
		case field.Message() != nil:
			value = protoreflect.ValueOf(keep(value.Message()))
		case listed == "latitude", listed == "longitude":
			value = protoreflect.ValueOf(blur(int32(value.Int()), meshtasticCell))
		case listed == "encrypted":
			value = protoreflect.ValueOf(filler(len(value.Bytes())))
		case listed == "payload":
			value = protoreflect.ValueOf(scrubPayload(from.Interface().(*wire.Data)))
		case listed == "emoji": // some apps put the character here
			value = protoreflect.ValueOf(uint32(1))
		case listed == "public_key":
			// One with a frame's header in it has lost bytes, and has run on into that frame.
			if key := value.Bytes(); len(key) != len(radio.Key{}) || bytes.Contains(key, []byte("\x94\xc3\x00")) {
				continue
			}
		case field.Kind() == protoreflect.BytesKind:
			value = protoreflect.ValueOf(name(value.Bytes()))
		}
		kept.Set(field, value)
	}
	return kept
}

func scrubPayload(data *wire.Data) []byte {
	var content proto.Message
	switch data.GetPort() {
	case wire.Port_PORT_POSITION:
		content = &wire.Position{}
	case wire.Port_PORT_NODEINFO:
		content = &wire.User{}
	case wire.Port_PORT_ROUTING:
		content = &wire.Routing{}
	case wire.Port_PORT_TELEMETRY:
		content = &wire.Telemetry{}
	}
	if content != nil && proto.Unmarshal(data.GetPayload(), content) == nil {
		return encode(keep(content.ProtoReflect()).Interface())
	}
	blank := filler(len(data.GetPayload()))
	if len(blank)%2 == 1 && len(blank) > 1 && data.GetPort() != wire.Port_PORT_TEXT {
		copy(blank, "z\x01") // clients decode payloads, and "xx" and "z\x01x" are each a whole protobuf field
	}
	return blank
}

func scrubMeshtastic(frame *wire.FromRadio) []byte {
	if kept := encode(keep(frame.ProtoReflect()).Interface()); len(kept) > 0 && len(kept) <= wire.MaxBody {
		return kept
	}
	return nil
}

func scrubEncodedMeshtastic(encoded []byte) []byte {
	var frame wire.FromRadio
	if proto.Unmarshal(encoded, &frame) != nil {
		return nil
	}
	return scrubMeshtastic(&frame)
}

// meshtasticTap tells the recorder of a session's frames.
func (r *Recorder) meshtasticTap() func(*wire.FromRadio) {
	var self uint32
	return func(frame *wire.FromRadio) {
		kind := heard
		switch body := frame.GetBody().(type) {
		case *wire.FromRadio_Identity:
			kind, self = firstSetting, body.Identity.GetNumber()
		case *wire.FromRadio_Metadata, *wire.FromRadio_Config, *wire.FromRadio_ModuleConfig, *wire.FromRadio_Channel:
			kind = setting
		case *wire.FromRadio_Node:
			if body.Node.GetNumber() == self {
				kind = setting
			}
		case *wire.FromRadio_QueueStatus:
			if body.QueueStatus.GetResult() == wire.Reason_REASON_NONE {
				return // the answer to each probe
			}
		}
		r.hear(kind, func() []byte { return scrubMeshtastic(frame) })
	}
}

func describeMeshtastic(node radio.Node) []byte {
	id := []byte(node.ID)
	number, _ := strconv.ParseUint(string(id[1:]), 16, 32)
	entry := &wire.Node{
		Number: uint32(number), Snr: node.SNR,
		User: &wire.User{Id: id, LongName: []byte(node.Name), ShortName: id[5:]},
	}
	if !node.Key.IsZero() {
		entry.User.PublicKey = node.Key[:]
	}
	if node.Relays != radio.UnknownRelays {
		entry.HopsAway = new(uint32(node.Relays))
	}
	if at := node.Position; at != nil {
		entry.Position = &wire.Position{Latitude: new(int32(at.Latitude * 1e7)), Longitude: new(int32(at.Longitude * 1e7))}
	}
	return encode(&wire.FromRadio{Body: &wire.FromRadio_Node{Node: entry}})
}

// encode cannot fail: the messages have no strings and no required fields.
func encode(message proto.Message) []byte {
	encoded, _ := proto.Marshal(message)
	return encoded
}
