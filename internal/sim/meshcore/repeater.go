package meshcore

import (
	"fmt"
	"time"

	"radio-dm-gateway/internal/sim/medium"
)

const mostHops = 63

// installRepeater makes the station relay every flood, and each routed packet whose path names it next.
func installRepeater(air *medium.Medium, station *medium.Station, hash byte) {
	t := &transceiver{air: air, station: station}
	station.Name = fmt.Sprintf("repeater-%d", hash)
	station.Receive = func(frame medium.Frame) {
		p, _ := frame.Payload.(packet)
		// longestPause is in airtimes of the packet.
		var longestPause float64
		switch {
		case p.flood && len(p.path) < mostHops:
			p.path, longestPause = p.path+string([]byte{hash}), 2.5
		case !p.flood && p.path != "" && p.path[0] == hash:
			p.path = p.path[1:]
			if p.kind != typeAck {
				longestPause = 1.5
			}
		default:
			return
		}
		if t.isNew(p.payload) {
			t.transmit(time.Duration(air.Rand.Float64()*longestPause*float64(air.Modem.Airtime(p.size()))), p)
		}
	}
}
