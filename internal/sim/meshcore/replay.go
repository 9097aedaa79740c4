package meshcore

import (
	"slices"

	"radio-dm-gateway/radio"
)

// HasClient implements firmware.Radio.
func (r *Radio) HasClient() bool { return r.port != nil && !r.port.Closed() }

// Replay implements firmware.Radio. The frames of a handshake make this radio the recorded one.
func (r *Radio) Replay(recorded []byte) bool {
	frame := append(slices.Clone(recorded), make([]byte, mostFrame)...)
	switch code := frame[0]; code {
	case 3:
		le.PutUint32(frame[144:], r.clock())
		r.putContact(frame[1:])
	case 5:
		if r.key != radio.Key(frame[4:]) {
			r.contacts = nil
		}
		r.key, r.name, r.modemFields = radio.Key(frame[4:]), cString(frame[58:]), frame[48:58]
		r.lat, r.lon = int32(le.Uint32(frame[36:])), int32(le.Uint32(frame[40:]))
		r.setSharing([]byte{frame[47], frame[46], frame[45], frame[44]})
	case 13:
		r.settings.MaxContacts = 510 // a recording also lists nodes that its radio had no room for
		r.setup.Version = cString(frame[61:80])
	case 7, 8, 16, 17:
		if !r.HasClient() || len(r.inbox) >= r.settings.InboxSize {
			return false
		}
		// A retry keeps the timestamp of its first try, and any other text gets its own.
		stamp := frame[map[byte]int{7: 9, 8: 4, 16: 12, 17: 7}[code]:]
		old := le.Uint32(stamp)
		if r.restamped[old] == 0 {
			r.lastSaid = max(r.lastSaid+1, r.clock())
			r.restamped[old] = r.lastSaid
		}
		le.PutUint32(stamp, r.restamped[old])
		r.queue(frame[:len(recorded)])
	default:
		if code >= 0x80 {
			if !r.HasClient() {
				return false
			}
			if code == 0x8f {
				r.remove(radio.Key(frame[1:]))
			}
			r.write(recorded)
		}
	}
	return true
}
