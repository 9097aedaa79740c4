package adapter

import (
	"cmp"
	"slices"
	"time"

	"radio-dm-gateway/radio"
)

// peer is a node that the owner has named. Only the settings, the stored pins
// and Trust make one, and nothing else can be written to.
type peer struct {
	id radio.NodeID
	// listed says that the settings allow it, with listedKey if they pin one.
	listed    bool
	listedKey radio.Key
	pin       pin
	// pinUnsaved is set from a first message until its pin is on disk.
	pinUnsaved bool
	// offered is the last other key claimed for this id. It proves nothing.
	offered radio.Key

	seen seenSet
	// echoes are our own texts to the node, by the ids that they would come back with.
	echoes      seenSet
	lastContact time.Time
	signal      radio.Signal
	told        told
	loop        loopGuard

	// inbox is admitted and being saved; waiting is behind the running turn.
	inbox   []*message
	waiting []*message
	turn    *turn
	// interrupted says that an earlier run took a message and never answered it.
	interrupted bool
	// savedOwed is what the disk says of owed.
	savedOwed bool

	question  *question
	questions questionHistory

	// last is the parts of the last answer, and rest what the last cut one left.
	last         []string
	rest         string
	restIsLatest bool

	path      path
	sent      int
	delivered int
}

func newPeer(id radio.NodeID) *peer {
	return &peer{id: id, pin: pin{Node: id}, signal: radio.Signal{Relays: radio.UnknownRelays}}
}

func (p *peer) allowed() bool { return (p.listed || p.pin.Added) && !p.pin.Revoked }

func (p *peer) contact() radio.Contact { return radio.Contact{ID: p.id, Key: p.key()} }

// owed reports whether the person is waiting for the agent.
func (p *peer) owed() bool {
	return p.interrupted || len(p.waiting) > 0 ||
		p.turn != nil && !p.turn.replied && !p.turn.stopped ||
		slices.ContainsFunc(p.inbox, (*message).forHost)
}

// allowedPeer returns nil for anyone else, our own radio included.
func (g *Gateway) allowedPeer(id radio.NodeID) *peer {
	if p := g.peers[id]; p != nil && p.allowed() && id != g.info.Self {
		return p
	}
	return nil
}

func (g *Gateway) allowedPeers() []*peer {
	return slices.DeleteFunc(g.sortedPeers(), func(p *peer) bool { return g.allowedPeer(p.id) == nil })
}

func (g *Gateway) sortedPeers() []*peer {
	peers := make([]*peer, 0, len(g.peers))
	for _, p := range g.peers {
		peers = append(peers, p)
	}
	slices.SortFunc(peers, func(a, b *peer) int { return cmp.Compare(a.id, b.id) })
	return peers
}

// shared reports whether more than one node may draw on the hour.
func (g *Gateway) shared() bool {
	allowed := 0
	for id := range g.peers {
		if g.allowedPeer(id) != nil {
			if allowed++; allowed > 1 {
				return true
			}
		}
	}
	return false
}
