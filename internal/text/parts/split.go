// Package parts turns an agent's reply into packets: Markdown into short plain
// text, and that text into numbered parts.
package parts

import (
	"strings"
	"unicode"
)

// Layout is the room that a text has.
type Layout struct {
	// Bytes (64 to 220) is the size of a part, and Most (1 to 8) their number.
	Bytes, Most int
	// Lead is kept free in the first part, for a mark. It is at most 16.
	Lead int
	// CountsRest makes a cut text say how much is left.
	CountsRest bool
}

// Split cuts text into as few parts as can hold it. Only white space at a break is left out.
func (l Layout) Split(text string) Page {
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	page := Page{Text: text, RestAt: len(text)}
	if text == "" {
		return page
	}
	room, tail := l.Bytes-labelBytes, len(cutMark)
	if l.Most == 1 {
		room = l.Bytes
	}
	if l.CountsRest {
		tail += leftBytes
	}
	scan := breakScanner{text: text, longest: room - tail - l.Lead}
	start := scan.start()
	first := start.next
	if start.next -= l.Lead; len(text)-start.next <= l.Bytes {
		page.Spans = []Span{{first, len(text)}}
		return page
	}

	points, fewest := survey(&scan, start, room, l.Most)
	count := min(fewest, l.Most)
	if fewest <= l.Most {
		tail = 0
	}
	chosen := choose(points, count, room, tail)
	for i := range count {
		page.Spans = append(page.Spans, Span{max(chosen[i].next, first), chosen[i+1].end})
	}
	if page.RestAt = chosen[count].next; l.CountsRest {
		page.Left = (len(page.Rest()) + room - 1) / room
	}
	return page
}

// survey lists the breaks, and counts the parts that the text needs when each
// is filled to the brim. It stops once that is more than most.
func survey(scan *breakScanner, start breakPoint, room, most int) (points []breakPoint, fewest int) {
	points = append(make([]breakPoint, 0, min(len(scan.text), room*most)+2), start)
	fewest = 1
	for last, begin := start, start.next; last.end < len(scan.text) && fewest <= most; {
		point := scan.advance()
		if point.end-begin > room {
			fewest, begin = fewest+1, last.next
		}
		points, last = append(points, point), point
	}
	return points, fewest
}

// route is the best way to end a given part at a given break.
type route struct {
	point, loss int
	previous    *route
}

// choose picks the start and the ends of count parts. A text that fits gets
// the mildest breaks. One that is cut, and so has a tail, also weighs them against the bytes that
// they leave for later.
func choose(points []breakPoint, count, room, tail int) []breakPoint {
	cut := tail > 0
	// Cubed, one bad break outweighs any number of fair ones.
	loss := func(harm int) int { return harm * harm * harm }
	if cut {
		reweighWords(points, room-tail)
		loss = func(harm int) int { return harm * room / 100 }
	}
	routes := []route{{}}
	for part := 1; part <= count; part++ {
		if cut && part == count {
			routes = extend(routes, points, room-tail, loss)
		} else {
			routes = extend(routes, points, room, loss)
		}
	}
	best := &routes[len(routes)-1]
	for i := len(routes) - 1; cut && i >= 0; i-- {
		if routes[i].loss-points[routes[i].point].end < best.loss-points[best.point].end {
			best = &routes[i]
		}
	}
	chosen := make([]breakPoint, count+1)
	for i := count; best != nil; i, best = i-1, best.previous {
		chosen[i] = points[best.point]
	}
	return chosen
}

// reweighWords rules out breaking a word or URL that fits a part, and makes
// little of breaking one that does not, lest parts go out empty to put that off.
func reweighWords(points []breakPoint, room int) {
	begin := 0
	for end := 1; end < len(points); end++ {
		if points[end].harm >= insideWord && end < len(points)-1 {
			continue
		}
		fits := points[end].end-points[begin].next <= room
		for i := begin + 1; i < end; i++ {
			if fits {
				points[i].harm *= 100
			} else {
				points[i].harm /= 3
			}
		}
		begin = end
	}
}

// extend adds a part to routes, which end at consecutive breaks, and gives the
// best route to each break that it can reach. Of equals, earlier parts are fuller.
func extend(routes []route, points []breakPoint, room int, loss func(harm int) int) []route {
	longer := make([]route, 0, len(routes)+room)
	// The routes within reach that no later one equals, best first.
	var reach []*route
	for i, at := 0, routes[0].point+1; at < len(points); i, at = i+1, at+1 {
		if i < len(routes) {
			for len(reach) > 0 && routes[i].loss <= reach[len(reach)-1].loss {
				reach = reach[:len(reach)-1]
			}
			reach = append(reach, &routes[i])
		}
		for len(reach) > 0 && points[at].end-points[reach[0].point].next > room {
			reach = reach[1:]
		}
		if len(reach) == 0 {
			break
		}
		longer = append(longer, route{at, reach[0].loss + loss(points[at].harm), reach[0]})
	}
	return longer
}
