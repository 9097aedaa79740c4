package meshtastic

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"time"

	"radio-dm-gateway/internal/sim/medium"
	"radio-dm-gateway/meshtastic/wire"
)

// Each node of the crowd is heard this often, unless that would take over about a tenth of the air.
const crowdPeriod = 30 * time.Minute

// addCrowd fills the base's list with strangers, whose broadcasts reach it on their last hop.
func addCrowd(base *Radio, size int) {
	if size == 0 {
		return
	}
	air, random := base.air, rand.New(rand.NewPCG(base.setup.Seed, 1))
	crowd := make([]*wire.Node, size)
	for i := range crowd {
		name := fmt.Sprint("Stranger ", i+1)
		number, key := identity(base.setup.Seed, name)
		if base.version >= since28 {
			number = crc32.ChecksumIEEE(key[:])
		}
		crowd[i] = &wire.Node{
			Number: number, User: newUser(number, name, key),
			Snr:       float32(random.IntN(100)-60) / 4,
			LastHeard: uint32(air.Now().Unix()) - random.Uint32N(24*3600),
			HopsAway:  new(1 + random.Uint32N(4)),
			Metrics:   &wire.Metrics{Battery: new(5 + random.Uint32N(97)), Voltage: new(3.4 + 0.8*random.Float32())},
			Position:  &wire.Position{Latitude: new(465000000 + random.Int32N(5000000)), Longitude: new(80000000 + random.Int32N(7000000))},
		}
		base.nodes[number] = crowd[i]
	}

	inRange := []*medium.Station{air.Base}
	if len(air.Relays) == 0 {
		inRange = append(inRange, air.People...)
	}
	station := air.AddStation(inRange...)
	station.Name = "crowd"
	meanGap := max(crowdPeriod/time.Duration(size), 10*air.Modem.Airtime(60))
	var next func()
	next = func() {
		air.After(time.Duration(random.ExpFloat64()*float64(meanGap)), func() {
			node := crowd[random.IntN(size)]
			p := packet{
				packetKey: packetKey{node.Number, base.newID()}, to: wire.Broadcast,
				hopStart: node.GetHopsAway(), relay: crowd[0].Number, data: chatter(node, random),
			}
			station.Send(&medium.Outgoing{Bytes: p.size(), Kind: p.kind(), Payload: p, Delay: base.relayDelay})
			next()
		})
	}
	next()
}

func chatter(node *wire.Node, random *rand.Rand) *wire.Data {
	switch roll := random.IntN(10); {
	case roll < 4:
		return &wire.Data{Port: wire.Port_PORT_TELEMETRY, Payload: encode(&wire.Telemetry{Body: &wire.Telemetry_Metrics{Metrics: node.Metrics}})}
	case roll < 7:
		return &wire.Data{Port: wire.Port_PORT_POSITION, Payload: encode(node.Position)}
	case roll < 9:
		return &wire.Data{Port: wire.Port_PORT_NODEINFO, Payload: encode(node.User)}
	}
	return &wire.Data{Port: wire.Port_PORT_TEXT, Payload: fmt.Appendf(nil, "Radio check from %s", node.User.LongName)}
}
