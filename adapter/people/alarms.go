package people

import (
	"slices"

	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/radio"
)

// alarmLimit bounds one person's alerts that are on their way. The oldest makes room.
const alarmLimit = 5

// everyone is a copy for each other person and each chat, and whether any of them can get it.
func (p *People) everyone(but radio.NodeID) (copies []Copy, reachable bool) {
	for _, id := range p.others(but) {
		c := Copy{Node: id}
		if !p.config.Writable(id) {
			c.Outcome = event.Failed
		}
		copies, reachable = append(copies, c), reachable || c.Outcome == ""
	}
	for _, chat := range p.config.Chats {
		copies, reachable = append(copies, Copy{Chat: chat}), true
	}
	return copies, reachable
}

func (p *People) sos(c Command) {
	head := words.SOS(p.config.Label(c.Node), c.Delayed) + " " + p.sight(c.Node).describe(p.now, nil, "")
	post := &Post{Exchange: c.Exchange, Kind: sos, From: c.Node, Head: head, Said: oneLine(c.Text)}
	twin := p.twin(post)
	if twin != nil && p.fresh(twin) {
		p.repeat(twin)
		return
	}
	p.withdraw(func(other *Post) bool { return twin != nil && other.Exchange == twin.Exchange })
	p.raise(post)
}

// raise sends an alert to everyone, or tells the person that there is nobody.
func (p *People) raise(post *Post) {
	var reachable bool
	if post.Copies, reachable = p.everyone(post.From); !reachable {
		p.do(delivery.LiftForAlert{Node: post.From})
		p.note(post.From, post.Exchange, urgentNote, words.LineNobodyAlerted)
		return
	}
	var alarms []*Post
	for _, other := range p.posts {
		if other.From == post.From && other.isAlarm() {
			alarms = append(alarms, other)
		}
	}
	// An all-clear that is still on its way would now be false.
	p.withdraw(func(other *Post) bool {
		return other.From == post.From && (other.Kind == allClear || other.Safety && other.Kind == urgentNote) || len(alarms) >= alarmLimit && other == alarms[0]
	})
	p.calm(post.From)
	p.alarmed = append(p.alarmed, post.From)
	p.add(post)
}

// calm reports whether the node had an alert out.
func (p *People) calm(node radio.NodeID) bool {
	was := slices.Contains(p.alarmed, node)
	p.alarmed = slices.DeleteFunc(p.alarmed, func(id radio.NodeID) bool { return id == node })
	return was
}

func (p *People) safe(c Command) {
	pending, alarmed := p.checkIns[c.Node] != nil, p.calm(c.Node)
	if !pending && !alarmed {
		if twin := p.twin(&Post{Kind: allClear, From: c.Node}); twin != nil {
			p.repeat(twin)
		} else {
			p.say(c, words.LineNothingToClear)
		}
		return
	}
	delete(p.checkIns, c.Node)
	p.withdraw(func(post *Post) bool { return post.From == c.Node && (post.isAlarm() || post.Safety) })
	if copies, reachable := p.everyone(c.Node); alarmed && reachable {
		p.add(&Post{Exchange: c.Exchange, Kind: allClear, From: c.Node, Head: words.AllClear(p.config.Label(c.Node)), Copies: copies, promises: true})
		return
	}
	answer := p.note(c.Node, c.Exchange, urgentNote, words.LineCleared)
	answer.promises, answer.Safety = true, true
}
