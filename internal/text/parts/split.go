// Package parts turns an agent's reply into packets: its markup into plain
// text, and that text into numbered parts.
package parts

import (
	"slices"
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

// Split cuts text into as few parts as can hold it. A grapheme, a word, a number
// with its unit or a code span is broken only if no part could hold it, even
// where that costs a part. Only white space at a break is left out.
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

	// What the last part would break is followed to its end.
	points := survey(&scan, start, room*(l.Most+2))
	barBreaks(points, room)
	breaks := slices.DeleteFunc(slices.Clone(points), func(p breakPoint) bool { return p.barred })
	count := fewestParts(breaks, room)
	if count <= l.Most {
		tail = 0
	} else {
		// Beside the tail there is less room, so a barred break may be needed. The text's end is no cut.
		count, breaks = l.Most, points[:len(points)-1]
	}
	chosen := choose(breaks, count, room, tail)
	for i := range count {
		page.Spans = append(page.Spans, Span{max(chosen[i].next, first), chosen[i+1].end})
	}
	if page.RestAt = chosen[count].next; l.CountsRest {
		page.Left = (len(page.Rest()) + room - 1) / room
	}
	return page
}

// survey lists the breaks in the first bytes of the text, not counting white space.
func survey(scan *breakScanner, start breakPoint, bytes int) []breakPoint {
	points := append(make([]breakPoint, 0, min(len(scan.text), bytes)+2), start)
	for last := start; last.end < len(scan.text) && bytes > 0; {
		bytes -= scan.to - scan.at
		last = scan.advance()
		points = append(points, last)
	}
	spans := codeSpans(scan.text[:points[len(points)-1].end])
	for i := range points {
		for len(spans) > 0 && spans[0].end <= points[i].end {
			spans = spans[1:]
		}
		if len(spans) > 0 && spans[0].start < points[i].end {
			points[i].harm = max(points[i].harm, insideCode)
		}
	}
	return points
}

// barBreaks bars the breaks inside whatever fits a part. What does not fit is
// made of smaller things that may.
func barBreaks(points []breakPoint, room int) {
	for _, harm := range []int{insideCode, besideNumber, betweenDigits, insideWord, insideNumber} {
		begin := 0
		for end := 1; end < len(points); end++ {
			if points[end].harm >= harm && end < len(points)-1 {
				continue
			}
			for i := begin + 1; i < end && points[end].end-points[begin].next <= room; i++ {
				points[i].barred = true
			}
			begin = end
		}
	}
}

// fewestParts counts the parts when each is filled to the brim.
func fewestParts(points []breakPoint, room int) int {
	fewest, begin := 1, points[0].next
	for i, point := range points[1:] {
		if point.end-begin > room {
			fewest, begin = fewest+1, points[i].next
		}
	}
	return fewest
}

// route is the best way to end a given part at a given break.
type route struct {
	point, loss int
	previous    *route
}

// choose picks the start and the ends of count parts. A text that fits gets
// the mildest breaks. One that is cut, and so has a tail, also weighs them
// against the bytes that they leave for later.
func choose(points []breakPoint, count, room, tail int) []breakPoint {
	cut := tail > 0
	// Cubed, one bad break outweighs any number of fair ones.
	loss := func(harm int) int { return harm * harm * harm }
	if cut {
		reweigh(points)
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

// reweigh makes a barred break the last resort, and makes little of breaking
// what fits no part, lest parts go out empty to put that off.
func reweigh(points []breakPoint) {
	for i, point := range points {
		if point.barred {
			points[i].harm *= 100
		} else if point.harm >= insideCode {
			points[i].harm /= 3
		}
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
