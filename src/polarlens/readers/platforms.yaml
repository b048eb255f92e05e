# The shapes in which platforms export posts. A dotted name reaches into an object.

# JSON objects that are not posts themselves. The first that fits is taken, and none is tried on
# an object that has a text of its own, unless it says `despite_text`.
#   when      what its fields must be: one of some values, or any, absent, list or object
#   within    the platform that an object around it must have named
#   posts     where its posts are, or the wrappers around them
#   platform  the platform of all that is inside it
#   gives     columns that all posts inside it get, each from one of its fields
#   skip      the reason under which it is counted, if it stands in a post's place
wrappers:
  # Telegram
  - {when: {type: [service], action: any}, skip: service messages, despite_text: true}
  - {when: {chats.list: list}, posts: [chats.list, left_chats.list], platform: Telegram account}
  - {when: {left_chats.list: list}, posts: [left_chats.list], platform: Telegram account}
  - when: {messages: list}
    within: Telegram account
    posts: [messages]
    gives: {chat.id: id, chat.name: name}
  - {when: {messages: list}, posts: [messages]}

  # Reddit's listings, and Arctic Shift's trees
  - {when: {kind: [Listing]}, posts: [data.children]}
  - {when: {kind: [t1, t3, t4], data: object}, posts: [data]}
  - {when: {kind: [more], data: object}, skip: placeholders for replies that were not fetched}

  # YouTube's Data API
  - when: {snippet.topLevelComment: object}
    posts: [snippet.topLevelComment, replies.comments]

  # Bluesky: an item of a feed or a thread, then Jetstream's events
  - {when: {post.uri: any, post.record: object}, posts: [parent, post, replies]}
  - {when: {thread: object, id: absent}, posts: [thread]}
  - {when: {notFound: [true]}, skip: blocked or missing posts}
  - {when: {blocked: [true], uri: any}, skip: blocked or missing posts}
  - {when: {time_us: any, commit.operation: [delete]}, skip: deletions}
  - {when: {time_us: any, did: any}, skip: likes and other events}

  # Mastodon: a thread's context, and an account's archive
  - {when: {ancestors: list, descendants: list}, posts: [ancestors, descendants]}
  - {when: {type: [Announce], object: any}, skip: boosts that the archive holds only as a link}

  # X: its archive, pages of v1.1, and pages and streams of v2. Arctic Shift's pages fit too.
  - {when: {tweet.id_str: any}, posts: [tweet], platform: X}
  - {when: {statuses: list}, posts: [statuses]}
  - {when: {data: list, id: absent}, posts: [data], platform: X}
  - {when: {data.id: any, data.text: any, id: absent}, posts: [data], platform: X}
  - {when: {meta.result_count: any, id: absent}, posts: []}

  # Any API
  - {when: {errors: list, id: absent}, skip: error messages}
  - {when: {error: any, id: absent}, skip: error messages}
  - when: {message: any, data: list, id: absent, text: absent}
    posts: [data]
    skip: status messages
    despite_text: true

# The lists in which any other object holds posts.
pages: [data, items, posts, feed, records, results, tweets, messages, orderedItems]

# The fields in which a post holds its replies. Those that match only a pattern with * count only
# if they hold a text.
replies: [replies, comments, children, "*replies*", "*comments*", "*children*", "*answers",
          "*responses", "reply*list", "comment*list", thread*]

# The lists of a document that can be too long for memory.
streamed: [messages, chats.list.messages, left_chats.list.messages]

# X's v2 names a retweet's original by its id. Its text is copied to the field `retweeted`.
reposts: {references: referenced_tweets, type: retweeted, originals: includes.tweets}

# The fields of each platform's posts, in JSON or in a table, in any letter case. The first platform
# that has one of its marks and one of its texts is taken. Of several fields, the first one found
# counts; without an id or a date here, the common names apply.
#   marks    fields that give it away; those joined by + must all be there
#   unless   fields that rule it out
#   text     the text
#   title    a field that goes before the text, and may stand alone
#   whole    fields that hold the full text when `text` is cut or only points to another post
#   escaped  whether &, < and > are written as entities
#   derived  fields that are made of others
platforms:
  polarlens:  # a result of `predict`, whose text is already whole and unescaped
    marks: [id + status + date + text]
    text: [text]

  Telegram account:  # a message's id is its number in its chat
    marks: []
    text: [text]
    derived: {id: "{chat.id}/{id}"}

  Jetstream:  # createdAt is whatever the author's device said
    marks: [time_us]
    text: [commit.record.text]
    date: [time_us]
    id: [uri]
    derived: {uri: "at://{did}/{commit.collection}/{commit.rkey}"}

  Bluesky:
    marks: [uri]
    text: [record.text, value.text]
    date: [record.createdat, record.created_at, value.createdat, indexedat]

  YouTube:
    marks: [snippet.textoriginal, snippet.textdisplay, textoriginal, textdisplay]
    text: [snippet.textoriginal, snippet.textdisplay, textoriginal, textdisplay]
    date: [snippet.publishedat]

  Mastodon:
    marks: [reblog, reblog.content, spoiler_text, account.acct]
    text: [content]
    whole: [reblog.content]

  Mastodon archive:
    marks: [actor, object.attributedto]
    text: [object.content]
    date: [published, object.published]

  Reddit comment:  # a title beside it is that of the submission
    marks: [created_utc + parent_id, subreddit + parent_id, subreddit + comment_id]
    unless: [selftext]
    text: [body, text]
    escaped: true

  Reddit:
    marks: [created_utc, selftext, subreddit]
    text: [selftext, self_text, body, text, content, message, comment, post, comment_text,
           post_text]
    whole: [selftext, body]
    title: title
    escaped: true

  X:
    marks: [id_str, full_text, retweet_count, public_metrics.retweet_count, note_tweet.text,
            extended_tweet.full_text, retweeted.text, retweeted_status.text,
            author_id + conversation_id]
    text: [full_text, text]
    whole: [retweeted.note_tweet.text, retweeted.text,
            retweeted_status.extended_tweet.full_text, retweeted_status.full_text,
            retweeted_status.text, note_tweet.text, extended_tweet.full_text, full_text, text]
    id: [id_str]
    escaped: true

  Titled post:  # the title beside a comment is that of its video or thread
    marks: [title + text, title + body, title + content]
    unless: [video_id, videoid, comment_id, parent_id, text + body, text + content, body + content]
    text: [text, body, content]
    title: title
