// Package people decides what passes between the allowed people with no agent:
// /tell, /where, /sos and check-ins. It has no clock and does no I/O: each call
// is given the time, and Ready says what is to be done.
package people

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/internal/text/command"
	"radio-dm-gateway/radio"
)

// Config is what the machine is told once. Its functions read the rest of the gateway, and change nothing.
type Config struct {
	// Chats are the host's, which get each alert.
	Chats []string
	// Bell is the character that makes a radio ring, if it has one.
	Bell string
	// Allowed lists everyone, and Writable says whether one of them can be sent to.
	Allowed  func() []radio.NodeID
	Writable func(radio.NodeID) bool
	// Label is what a node is called on the air, and Find the node that a name or an id stands for.
	Label func(radio.NodeID) string
	Find  func(text string) radio.NodeID
	// MayLocate reports whether a node may ask where another is.
	MayLocate func(asker radio.NodeID) bool
	Sight     func(radio.NodeID) Sighting
	PartBytes func() int
	Exchange  func() event.Exchange
}

// Memory is what outlasts a restart. The texts in it are not stored with the outbox, so that one write settles what a command did.
type Memory struct {
	CheckIns map[radio.NodeID]CheckIn `json:"check_ins,omitempty"`
	// Alarmed are those whose alert has had no /safe.
	Alarmed []radio.NodeID `json:"alarmed,omitempty"`
	Posts   []Post         `json:"posts,omitempty"`
}

// Input is one of the types below, or a delivery.Outcome about event.BetweenPeople.
type Input any

type (
	// Command is a proved message of one of the kinds that are for people.
	Command struct {
		command.Command
		Node     radio.NodeID
		Exchange event.Exchange
		// Delayed says that it waited long in our radio.
		Delayed bool
	}
	// Link is how the link to the radio stands. Nothing is done before the first.
	Link struct{ Up bool }
	// Saved ends a Save.
	Saved struct {
		Ticket int
		Failed bool
	}
	// Alerted ends an Alert.
	Alerted struct {
		Exchange  event.Exchange
		Chat      string
		Delivered bool
	}
	// Forget drops all that concerns a node that the owner has refused.
	Forget struct{ Node radio.NodeID }
)

// Action is one of the types below, a delivery.Text to add, or a delivery.Hurry or LiftForAlert.
type Action any

type (
	// Save stores the Memory.
	Save struct{ Ticket int }
	// Alert asks the host to put a text in a chat.
	Alert struct {
		Exchange   event.Exchange
		Chat, Text string
	}
	// Locate says that a fresh position of that node would be of use.
	Locate struct{ Node radio.NodeID }
	// Withdraw takes a text out of the outbox.
	Withdraw struct {
		Node     radio.NodeID
		Exchange event.Exchange
	}
)

// People is all that is under way between them.
type People struct {
	config   Config
	now      time.Time
	checkIns map[radio.NodeID]*CheckIn
	alarmed  []radio.NodeID
	posts    []*Post
	// calling are the chats with an Alert under way. One at a time, so that no all-clear overtakes its alert.
	calling map[string]bool

	started, linkUp bool
	// unsaved says that a Save is owed. saves counts them, and saved is the last that has ended.
	unsaved      bool
	saves, saved int
	actions      []Action
	wake         time.Time
}

// New resumes from what was stored.
func New(config Config, memory Memory) *People {
	p := &People{config: config, checkIns: map[radio.NodeID]*CheckIn{}, alarmed: memory.Alarmed, calling: map[string]bool{}}
	for node, checkIn := range memory.CheckIns {
		p.checkIns[node] = &checkIn
	}
	for _, post := range memory.Posts {
		p.posts = append(p.posts, &post)
	}
	return p
}

// Memory returns what is to be stored.
func (p *People) Memory() Memory {
	memory := Memory{CheckIns: map[radio.NodeID]CheckIn{}, Alarmed: slices.Clone(p.alarmed)}
	for node, checkIn := range p.checkIns {
		memory.CheckIns[node] = *checkIn
	}
	for _, post := range p.posts {
		stored := *post
		stored.Copies = slices.Clone(post.Copies)
		memory.Posts = append(memory.Posts, stored)
	}
	return memory
}

// Step takes one input.
func (p *People) Step(now time.Time, input Input) {
	p.now = now
	switch in := input.(type) {
	case Command:
		p.obey(in)
	case Link:
		if p.linkUp = in.Up; !p.started {
			p.started = true
			p.resumeCheckIns()
		}
	case Saved:
		p.noteSaved(in)
	case delivery.Outcome:
		p.noteOutcome(in)
	case Alerted:
		p.noteAlerted(in)
	case Forget:
		p.unsaved = p.calm(in.Node) || p.checkIns[in.Node] != nil || p.unsaved
		delete(p.checkIns, in.Node)
		p.withdraw(func(post *Post) bool { return post.From == in.Node })
	}
}

// Ready returns what is to be done, in order, and when to ask again if nothing happens.
func (p *People) Ready(now time.Time) (actions []Action, wake time.Time) {
	if p.now, p.wake = now, (time.Time{}); p.started {
		for _, node := range slices.Sorted(maps.Keys(p.checkIns)) {
			p.watch(node, p.checkIns[node])
		}
		for _, post := range slices.Clone(p.posts) {
			p.advance(post)
		}
	}
	if p.unsaved {
		p.unsaved, p.saves = false, p.saves+1
		p.do(Save{p.saves})
	}
	actions, p.actions = p.actions, nil
	return actions, p.wake
}

// Calling reports whether a chat is being alerted, or is about to be.
func (p *People) Calling() bool { return len(p.calling) > 0 || p.saved < p.saves }

// Unreached lists the chats that have refused an alert which is still being tried.
func (p *People) Unreached() (chats []string) {
	for _, post := range p.posts {
		for _, c := range post.Copies {
			if c.tries > 0 && c.Outcome == "" && !slices.Contains(chats, c.Chat) {
				chats = append(chats, c.Chat)
			}
		}
	}
	return chats
}

func (p *People) do(action Action) { p.actions = append(p.actions, action) }

// due reports whether a time has come, and otherwise asks to be woken then.
func (p *People) due(at time.Time) bool {
	if at.After(p.now) && (p.wake.IsZero() || at.Before(p.wake)) {
		p.wake = at
	}
	return !at.After(p.now)
}

func (p *People) obey(c Command) {
	switch c.Kind {
	case command.Tell:
		p.tell(c)
	case command.Where:
		p.say(c, p.where(c))
	case command.SOS:
		p.sos(c)
	case command.CheckIn:
		p.checkIn(c)
	default:
		p.safe(c)
	}
}

// say answers a command that changed nothing. While someone needs help, /where does not wait for the hour.
func (p *People) say(c Command, line string) {
	class := event.News
	if c.Kind == command.Where && len(p.alarmed) > 0 {
		class = event.Alert
	}
	p.do(delivery.Text{Node: c.Node, Exchange: c.Exchange, Class: class, About: event.BetweenPeople, Page: p.page(line, "", "")})
}

func (p *People) others(node radio.NodeID) []radio.NodeID {
	return slices.DeleteFunc(p.config.Allowed(), func(id radio.NodeID) bool { return id == node })
}

// find returns the person that a word stands for, or else a line that says who there is.
func (p *People) find(asker radio.NodeID, word string) (_ radio.NodeID, refusal string) {
	word = command.BareName(word)
	found := p.config.Find(word)
	var labels []string
	for _, id := range p.config.Allowed() {
		label := p.config.Label(id)
		if id == found || strings.EqualFold(label, word) {
			return id, ""
		} else if id != asker {
			labels = append(labels, label)
		}
	}
	return "", words.NoSuchPerson(labels)
}

func (p *People) tell(c Command) {
	name, text, _ := strings.Cut(oneLine(c.Text), " ")
	to, refusal := p.find(c.Node, name)
	switch {
	case text == "":
		p.say(c, words.LineTellWhat)
	case to == "":
		p.say(c, "Not sent. "+refusal)
	case to == c.Node:
		p.say(c, words.LineTellSelf)
	case !p.config.Writable(to):
		p.say(c, words.NeverWrote(p.config.Label(to)))
	default:
		post := &Post{Exchange: c.Exchange, Kind: told, From: c.Node, Said: text, Copies: []Copy{{Node: to}}}
		if c.Delayed {
			post.Head = words.SentEarlier
		}
		twin := p.twin(post)
		if twin != nil && twin.Copies[0].Node == to && (twin.waits() || p.fresh(twin)) {
			p.repeat(twin)
		} else {
			p.add(post)
		}
	}
}

func (p *People) where(c Command) string {
	own := p.sight(c.Node)
	if c.Text == "" {
		return "You: " + own.describe(p.now, nil, "")
	}
	if !p.config.MayLocate(c.Node) {
		return words.LineNoLocating
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(oneLine(c.Text), "is "), " ")
	id, refusal := p.find(c.Node, name)
	if id == "" && strings.EqualFold(name, "am") || id == c.Node {
		return "You: " + own.describe(p.now, nil, "")
	} else if id == "" {
		return refusal
	}
	p.do(Locate{id})
	from := "you"
	if age, known := own.age(p.now); !known || age >= staleAfter {
		from = fmt.Sprintf("your last position (%s)", words.Old(age, known))
	}
	return p.config.Label(id) + ": " + p.sight(id).describe(p.now, own.Position, from)
}

// oneLine keeps a person's words from starting a line of their own, or turning one round.
func oneLine(text string) string { return radio.Printable(strings.Join(strings.Fields(text), " ")) }
