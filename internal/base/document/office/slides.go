package office

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/document/content"
	"github.com/chela-agent/chela/internal/base/whitespace"
)

func openPresentation(a *archive, main string, root *node) content.Document {
	related, slides := a.relations(main), slices.Collect(root.child("sldIdLst").all("sldId"))
	part := func(number int) (content.Part, error) {
		text := slideText(a, a.require(related.withID(slides[number-1].relationID())))
		return content.Part{Text: fmt.Sprintf("--- slide %d ---\n%s", number, text)}, a.err
	}
	return content.Document{Kind: "PowerPoint presentation", Unit: "slide", Count: len(slides), Part: part}
}

func slideText(a *archive, part string) string {
	root := a.tree(part)
	s := slide{drawings: drawings{a, a.relations(part)}}
	s.addShapes(root.child("cSld", "spTree"))
	text := s.title + s.body.String()
	if show := root.attr("show"); show != "" && !isTrue(show) {
		text = "[a hidden slide]\n" + text
	}
	for shape := range a.tree(s.related.ofType("notesSlide")).all("sp") {
		if shape.first("ph").attr("type") == "body" {
			text += enclose("[speaker's notes: ", whitespace.Collapse(drawings{archive: a}.paragraphs(shape, false)), "]\n")
		}
	}
	for comment := range a.tree(s.related.ofType("comments")).all("cm") {
		text += enclose("[comment: ", whitespace.Collapse(comment.textOf("text", " ")+comment.textOf("t", " ")), "]\n")
	}
	return text
}

// A slide collects the text of its shapes, in the order in which a screen reader would give them.
type slide struct {
	drawings
	title string
	body  strings.Builder
}

func (s *slide) addShapes(group *node) {
	for _, shape := range group.children {
		switch shape.name {
		case "sp":
			s.addText(shape)
		case "pic":
			s.body.WriteString(pictureMark(shape.first("cNvPr").attr("descr")) + "\n")
		case "graphicFrame":
			s.body.WriteString(enclose("\n", s.table(shape.first("tbl"))+s.graphic(shape), "\n"))
		case "grpSp", "AlternateContent", "Choice":
			s.addShapes(shape)
		}
	}
}

func (s *slide) addText(shape *node) {
	placeholder, body := shape.child("nvSpPr", "nvPr", "ph"), shape.child("txBody")
	switch kind := placeholder.attr("type"); kind {
	case "title", "ctrTitle":
		s.title += enclose("# ", whitespace.Collapse(s.paragraphs(body, false)), "\n")
	case "sldNum":
	default:
		s.body.WriteString(s.paragraphs(body, placeholder.exists() && (kind == "" || kind == "body")))
	}
}
