package meshcore

import (
	"slices"
	"sync"
	"time"

	"radio-dm-gateway/radio"
)

// mostStrangers bounds the nodes that are remembered though the radio did not store them.
const mostStrangers = 128

// nodeList is what Nodes shows, which must not wait for the radio.
type nodeList struct {
	sync.Mutex
	contacts map[radio.Key]radio.Node
	// strangers has the newest last.
	strangers []stranger
}

// stranger is a node whose advert the radio did not store.
type stranger struct {
	radio.Node
	isPerson bool
}

// Nodes implements radio.Conn.
func (c *Conn) Nodes() []radio.Node {
	list := &c.nodes
	list.Lock()
	defer list.Unlock()
	nodes := make([]radio.Node, 0, len(list.contacts)+len(list.strangers))
	for _, node := range list.contacts {
		nodes = append(nodes, node)
	}
	for _, node := range list.strangers {
		if _, stored := list.contacts[node.Key]; !stored {
			nodes = append(nodes, node.Node)
		}
	}
	return nodes
}

// setContacts dates each contact by its distance from the radio's clock, which may itself be wrong.
func (l *nodeList) setContacts(contacts map[radio.Key]contact, clock uint32) {
	l.Lock()
	defer l.Unlock()
	nodes := make(map[radio.Key]radio.Node, len(contacts))
	for key, stored := range contacts {
		node, known := l.contacts[key]
		if !known {
			node.Contact = contactOf(key)
		}
		if node.LastHeard.IsZero() && stored.advertised && stored.changed <= clock {
			node.LastHeard = time.Now().Add(-time.Duration(clock-stored.changed) * time.Second)
		}
		if !known || stored.relays != radio.UnknownRelays {
			node.Relays = stored.relays
		}
		node.Name, node.Position = stored.name, stored.position
		nodes[key] = node
	}
	l.contacts = nodes
}

func (l *nodeList) addStranger(advert contact) {
	l.Lock()
	defer l.Unlock()
	others := slices.DeleteFunc(l.strangers, func(node stranger) bool { return node.Key == advert.key })
	node := radio.Node{Contact: contactOf(advert.key), Signal: noSignal, Name: advert.name, LastHeard: time.Now(), Position: advert.position}
	l.strangers = append(others[max(0, len(others)+1-mostStrangers):], stranger{node, advert.kind == kindPerson})
}

func (l *nodeList) strangerName(key radio.Key) (name string, isPerson bool) {
	l.Lock()
	defer l.Unlock()
	for _, node := range l.strangers {
		if node.Key == key {
			return node.Name, node.isPerson
		}
	}
	return "", false
}

func (l *nodeList) heard(key radio.Key, signal radio.Signal) {
	l.Lock()
	defer l.Unlock()
	if node, stored := l.contacts[key]; stored {
		node.LastHeard = time.Now()
		if signal != noSignal {
			node.Signal = signal
		}
		l.contacts[key] = node
	}
}
