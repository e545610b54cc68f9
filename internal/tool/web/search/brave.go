package search

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/internal/tool/web/readable"
)

const (
	braveName     = "Brave Search"
	braveMaxCount = 20
	// braveCountries are the only ones that Brave takes.
	braveCountries = "ALL AR AT AU BE BR CA CH CL CN DE DK ES FI FR GB GR HK ID IN IT JP KR MX MY NL NO NZ PH PL PT RU SA SE TR TW US ZA"
)

// Brave is Brave's Search API.
type Brave struct{ Server }

// Search implements [Engine].
func (b Brave) Search(ctx context.Context, q Query) (found Found, err error) {
	q.Country = strings.Replace(strings.ToUpper(q.Country), "UK", "GB", 1)
	if q.Country != "" && !slices.Contains(strings.Fields(braveCountries), q.Country) {
		found.Unapplied, q.Country = q.unapplied("country"), "ALL" // Its default is the US.
	}
	status, body, err := b.call(ctx, request{
		engine: braveName, base: "https://api.search.brave.com", path: "/res/v1/web/search?" + braveValues(q).Encode(),
		header: http.Header{"Accept": {"application/json"}, "X-Subscription-Token": {b.Key}},
	})
	if err != nil {
		return found, err
	}
	var reply struct {
		Web struct {
			Results []struct{ Title, URL, Description, Age string }
		}
		Error struct{ Code, Detail string }
	}
	err = json.Unmarshal(body, &reply)
	switch {
	case status != http.StatusOK:
		return found, statusError(braveName, status, reply.Error.Code+" "+reply.Error.Detail)
	case err != nil:
		return found, fmt.Errorf("cannot read the answer of %s: %w", braveName, err)
	}
	for _, r := range reply.Web.Results {
		found.Results = append(found.Results, Result{readable.Text(r.Title), r.URL, readable.Text(r.Description), r.Age})
	}
	return found, nil
}

func braveValues(q Query) url.Values {
	values := url.Values{"q": {q.Text}, "count": {strconv.Itoa(min(q.Count, braveMaxCount))}, "text_decorations": {"false"}}
	for name, value := range map[string]string{"country": q.Country, "search_lang": braveLanguage(q.Language), "ui_lang": q.UILanguage} {
		if value != "" {
			values.Set(name, value)
		}
	}
	if p := q.Period; p.Unit != "" {
		values.Set("freshness", "p"+p.Unit[:1])
	} else if p.First != "" {
		values.Set("freshness", p.First+"to"+p.Last)
	}
	return values
}

// braveLanguage converts the usual language codes to Brave's, where those differ.
func braveLanguage(code string) string {
	code = strings.ToLower(code)
	codes := map[string]string{"ja": "jp", "no": "nb", "pt": "pt-br", "zh": "zh-hans", "zh-cn": "zh-hans", "zh-tw": "zh-hant"}
	return cmp.Or(codes[code], code)
}
