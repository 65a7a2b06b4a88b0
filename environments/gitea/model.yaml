# Written by `envbuild learn`, which replaces it. Corrections go in overrides.yaml.
envbuild: 1
name: gitea
origins: ['http://127.0.0.1:18101']
captures:
- {name: 01-ui.har.gz, entries: 92, used: 91}
- {name: 02-api.har.gz, entries: 216, used: 216}
clock: 1798194292.0
access:
  caller: "{find('user', 'id', 1)}"
  credentials: {5ec2e70000000004: null, 5ec2e70000000000000000000000000000000006: null}
  schemes: [authorization token, cookie i_like_gitea]
http:
  headers:
    fixed: {x-frame-options: SAMEORIGIN, cache-control: 'max-age=0, private, must-revalidate, no-transform'}
    withheld: [date]
types:
  comment:
    keys: [id]
    fields:
      id: {kind: number}
      html_url:
        kind: string
        computed:
          rule: "{issue_url.html_url}#issuecomment-{id}"
          support: 9
          example: issue_url.html_url='http://127.0.0.1:18101/harborlight/tide-tables/issues/1', id=23 -> 'http://127.0.0.1:18101/harborlight/tide-tables/issues/1#issuecomment…
          evidence: [02-api.har.gz#30, 02-api.har.gz#190, 02-api.har.gz#36, 02-api.har.gz#173]
      pull_request_url: {kind: string}
      issue_url: {kind: link, link: issue, on_delete: cascade}
      user: {kind: link, link: user}
      original_author: {kind: string}
      original_author_id: {kind: number}
      body: {kind: string}
      assets: {kind: array}
      created_at: {kind: time}
      updated_at: {kind: time}
      repo: {kind: link, link: repo, on_delete: cascade}
    views:
      item:
        id: "{id}"
        html_url: "{html_url}"
        pull_request_url: "{pull_request_url}"
        issue_url: "{issue_url.html_url}"
        user: "{view(user, 'embedded')}"
        original_author: "{original_author}"
        original_author_id: "{original_author_id}"
        body: "{this.body}"
        assets: "{assets}"
        created_at: "{created_at}"
        updated_at: "{updated_at}"
  issue:
    keys: [id, number]
    fields:
      content-history_overview.editedHistoryCountMap: {kind: object}
      content-history_overview.i18n.textDeleteFromHistory: {kind: string}
      content-history_overview.i18n.textDeleteFromHistoryConfirm: {kind: string}
      content-history_overview.i18n.textEdited: {kind: string}
      content-history_overview.i18n.textOptions: {kind: string}
      id: {kind: number}
      url:
        kind: string
        computed:
          rule: "{repository.url}/issues/{number}"
          support: 19
          example: repository.url='http://127.0.0.1:18101/api/v1/repos/harborlight/tide-tables', number=1 -> 'http://127.0.0.1:18101/api/v1/repos/harborlight/tide-tables/issues/1'
          evidence: [02-api.har.gz#28, 02-api.har.gz#165, 02-api.har.gz#164, 01-ui.har.gz#90]
      html_url:
        kind: string
        computed:
          rule: "{repository.html_url}/issues/{number}"
          support: 19
          example: repository.html_url='http://127.0.0.1:18101/harborlight/tide-tables', number=1 -> 'http://127.0.0.1:18101/harborlight/tide-tables/issues/1'
          evidence: [02-api.har.gz#28, 02-api.har.gz#165, 02-api.har.gz#164, 01-ui.har.gz#90]
      number: {kind: number}
      user: {kind: link, link: user}
      original_author: {kind: string}
      original_author_id: {kind: number}
      title: {kind: string}
      body: {kind: string}
      ref: {kind: string}
      assets: {kind: array}
      labels: {kind: link, link: label, many: true, on_delete: unlink}
      milestone: {kind: link, link: milestone}
      assignee:
        kind: link
        link: user
        computed:
          rule: "{only(assignees) if assignees else null}"
          support: 19
          example: assignees=1 of user -> a user
          evidence: [02-api.har.gz#28, 02-api.har.gz#165, 02-api.har.gz#164, 01-ui.har.gz#90]
      assignees: {kind: link, link: user, many: true, on_delete: unlink}
      state: {kind: string}
      is_locked: {kind: boolean}
      comments:
        kind: number
        computed:
          rule: "{count('comment', 'issue_url')}"
          support: 19
          evidence: [02-api.har.gz#28, 02-api.har.gz#165, 02-api.har.gz#164, 01-ui.har.gz#90]
      created_at: {kind: time}
      updated_at: {kind: time}
      closed_at: {kind: time}
      due_date: {kind: time}
      time_estimate: {kind: number}
      pull_request: {}
      repository: {kind: link, link: repo, on_delete: cascade}
      pin_order: {kind: number}
    views:
      item:
        id: "{id}"
        url: "{url}"
        html_url: "{html_url}"
        number: "{number}"
        user: "{view(user, 'embedded2')}"
        original_author: "{original_author}"
        original_author_id: "{original_author_id}"
        title: "{title}"
        body: "{this.body}"
        ref: "{ref}"
        assets: "{assets}"
        labels: "{view(labels, 'embedded')}"
        milestone: "{view(milestone, 'embedded')}"
        assignee: "{view(assignee, 'embedded3')}"
        assignees: "{view(assignees, 'embedded3') or null}"
        state: "{state}"
        is_locked: "{is_locked}"
        comments: "{comments}"
        created_at: "{created_at}"
        updated_at: "{updated_at}"
        closed_at: "{closed_at}"
        due_date: "{due_date}"
        time_estimate: "{time_estimate}"
        pull_request: "{pull_request}"
        repository: "{view(repository, 'embedded')}"
        pin_order: "{pin_order}"
      row:
        id: "{id}"
        url: "{url}"
        html_url: "{html_url}"
        number: "{number}"
        user: "{view(user, 'embedded2')}"
        original_author: "{original_author}"
        original_author_id: "{original_author_id}"
        title: "{title}"
        body: "{this.body}"
        ref: "{ref}"
        assets: "{assets}"
        labels: "{view(labels, 'embedded2')}"
        milestone: "{view(milestone, 'embedded2')}"
        assignee: "{view(assignee, 'embedded3')}"
        assignees: "{view(assignees, 'embedded3') or null}"
        state: "{state}"
        is_locked: "{is_locked}"
        comments: "{comments}"
        created_at: "{created_at}"
        updated_at: "{updated_at}"
        closed_at: "{closed_at}"
        due_date: "{due_date}"
        time_estimate: "{time_estimate}"
        pull_request: "{pull_request}"
        repository: "{view(repository, 'embedded2')}"
        pin_order: "{pin_order}"
      written:
        id: "{id}"
        url: "{url}"
        html_url: "{html_url}"
        number: "{number}"
        user: "{view(user, 'embedded2')}"
        original_author: "{original_author}"
        original_author_id: "{original_author_id}"
        title: "{title}"
        body: "{this.body}"
        ref: "{ref}"
        assets: "{assets}"
        labels: "{view(labels, 'embedded3')}"
        milestone: "{view(milestone, 'embedded3')}"
        assignee: "{view(assignee, 'embedded3')}"
        assignees: "{view(assignees, 'embedded3') or null}"
        state: "{state}"
        is_locked: "{is_locked}"
        comments: "{comments}"
        created_at: "{created_at}"
        updated_at: "{updated_at}"
        closed_at: "{closed_at}"
        due_date: "{due_date}"
        time_estimate: "{time_estimate}"
        pull_request: "{pull_request}"
        repository: "{view(repository, 'embedded3')}"
        pin_order: "{pin_order}"
      written2:
        id: "{id}"
        url: "{url}"
        html_url: "{html_url}"
        number: "{number}"
        user: "{view(user, 'embedded2')}"
        original_author: "{original_author}"
        original_author_id: "{original_author_id}"
        title: "{title}"
        body: "{this.body}"
        ref: "{ref}"
        assets: "{assets}"
        labels: "{view(labels, 'item')}"
        milestone: "{view(milestone, 'item')}"
        assignee: "{view(assignee, 'embedded3')}"
        assignees: "{view(assignees, 'embedded3') or null}"
        state: "{state}"
        is_locked: "{is_locked}"
        comments: "{comments}"
        created_at: "{created_at}"
        updated_at: "{updated_at}"
        closed_at: "{closed_at}"
        due_date: "{due_date}"
        time_estimate: "{time_estimate}"
        pull_request: "{pull_request}"
        repository: "{view(repository, 'embedded')}"
        pin_order: "{pin_order}"
      harborlight_tide_tables_issues_one_issue: "{unknown if unlike(this, {'original_author': '', 'original_author_id': 0, 'ref': '', 'assets': [], 'state': 'open', 'is_locked': false, 'closed_at': null, 'due_date': null, 'time_estimate': 0, 'pull_request': null, 'repository.id': 1, 'pin_order': 0}) else {'id': number, 'page_shown': number + ' - ' + title, 'title': title, 'content': this.body, 'notification_count_shown': unknown, 'time_desc_datetime_shown': created_at, 'time_desc_shown': time(created_at, '%Y-%m-%d %H:%M:%S +00:00; from=local,utc'), 'time_desc_href_shown': agreed(user.login, user.username), 'time_desc_shown_2': unknown, 'timeline_item_id': id, 'tw_align_middle_src_shown': text(user.email, 'md5; unseen=capitals,padding'), 'tw_align_middle_title_shown': user.full_name, 'tooltip_content_shown': unknown, 'basic_shown': unknown, 'has_divider': agreed(not user.language, not user.is_admin), 'label_ids': unknown, 'checked_class_shown': unknown, 'muted_class_shown': unknown, 'label_style_shown': unknown, 'label_style_shown_2': unknown, 'label_title_shown': unknown, 'gt_ellipsis_shown': unknown, 'milestone_id': milestone.id if milestone else 0, 'item_shown': milestone.title, 'assignee_ids': unknown, 'empty_list_class_shown': unknown, 'has_item': agreed(not not assignee, not not assignees), 'has_tw_flex': agreed(not not user.language, not not user.is_admin), 'left_links_shown': unknown, 'left_links_shown_2': unknown}}"
      harborlight_tide_tables_issues_issues: "{unknown if unlike(this, {'original_author': '', 'original_author_id': 0, 'ref': '', 'assets': [], 'state': 'open', 'is_locked': false, 'closed_at': null, 'due_date': null, 'time_estimate': 0, 'pull_request': null, 'repository.id': 1, 'pin_order': 0}) else {'id': number, 'timeline_item_id': id, 'title': title, 'time_desc_datetime_shown': created_at, 'time_desc_shown': time(created_at, '%Y-%m-%d %H:%M:%S +00:00; from=local,utc'), 'flex_item_body_href_shown': agreed(user.login, user.username), 'has_flex_text_inline': not not milestone, 'milestone_id_2': milestone.id, 'gt_ellipsis_shown_3': milestone.title, 'has_flex_item_trailing': unknown, 'has_text': agreed(not not assignee, not not assignees), 'tw_no_underline_href_shown': unknown, 'tw_align_middle_src_shown_4': unknown, 'tw_align_middle_title_shown_4': unknown, 'tw_no_underline_shown': comments, 'labels': view(labels, 'harborlight_tide_tables_issues_issues_labels')}}"
  label:
    keys: [id]
    fields:
      id: {kind: number}
      name: {kind: string}
      exclusive: {kind: boolean}
      is_archived: {kind: boolean}
      color: {kind: string}
      description: {kind: string}
      url:
        kind: string
        computed:
          rule: "{repo.url}/labels/{id}"
          support: 12
          example: repo.url='http://127.0.0.1:18101/api/v1/repos/harborlight/tide-tables', id=1 -> 'http://127.0.0.1:18101/api/v1/repos/harborlight/tide-tables/labels/1'
          evidence: [02-api.har.gz#25, 02-api.har.gz#99, 02-api.har.gz#167, 02-api.har.gz#101]
      repo: {kind: link, link: repo, on_delete: cascade}
    views:
      item:
        id: "{id}"
        name: "{name}"
        exclusive: "{exclusive}"
        is_archived: "{is_archived}"
        color: "{color}"
        description: "{description}"
        url: "{url}"
      embedded:
        id: "{id}"
        name: "{name}"
        exclusive: "{exclusive}"
        is_archived: "{is_archived}"
        color: "{color}"
        description: "{description}"
        url: "{url}"
      embedded2:
        id: "{id}"
        name: "{name}"
        exclusive: "{exclusive}"
        is_archived: "{is_archived}"
        color: "{color}"
        description: "{description}"
        url: "{url}"
      embedded3:
        id: "{id}"
        name: "{name}"
        exclusive: "{exclusive}"
        is_archived: "{is_archived}"
        color: "{color}"
        description: "{description}"
        url: "{url}"
      harborlight_tide_tables_issues_issues_labels: "{unknown if unlike(this, {'exclusive': false, 'is_archived': false}) else {'id': id, 'label_style_shown_5': unknown, 'label_style_shown_6': '#' + color, 'label_title_shown_3': description, 'gt_ellipsis_shown_4': name}}"
  milestone:
    keys: [id]
    fields:
      id: {kind: number}
      title: {kind: string}
      description: {kind: string}
      state: {kind: string}
      open_issues:
        kind: number
        computed:
          rule: "{count('issue', 'milestone', 'state', 'open')}"
          support: 12
          evidence: [02-api.har.gz#26, 02-api.har.gz#122, 02-api.har.gz#170, 02-api.har.gz#126]
      closed_issues:
        kind: number
        computed:
          rule: "{count('issue', 'milestone', 'state', 'closed')}"
          support: 12
          evidence: [02-api.har.gz#26, 02-api.har.gz#122, 02-api.har.gz#170, 02-api.har.gz#126]
      created_at: {kind: time}
      updated_at: {kind: time}
      closed_at: {kind: time}
      due_on: {kind: time}
      repo: {kind: link, link: repo, on_delete: cascade}
    views:
      item:
        id: "{id}"
        title: "{title}"
        description: "{description}"
        state: "{state}"
        open_issues: "{open_issues}"
        closed_issues: "{closed_issues}"
        created_at: "{created_at}"
        updated_at: "{updated_at}"
        closed_at: "{closed_at}"
        due_on: "{due_on}"
      embedded:
        id: "{id}"
        title: "{title}"
        description: "{description}"
        state: "{state}"
        open_issues: "{open_issues}"
        closed_issues: "{closed_issues}"
        created_at: "{created_at}"
        updated_at: "{updated_at}"
        closed_at: "{closed_at}"
        due_on: "{due_on}"
      embedded2:
        id: "{id}"
        title: "{title}"
        description: "{description}"
        state: "{state}"
        open_issues: "{open_issues}"
        closed_issues: "{closed_issues}"
        created_at: "{created_at}"
        updated_at: "{updated_at}"
        closed_at: "{closed_at}"
        due_on: "{due_on}"
      embedded3:
        id: "{id}"
        title: "{title}"
        description: "{description}"
        state: "{state}"
        open_issues: "{open_issues}"
        closed_issues: "{closed_issues}"
        created_at: "{created_at}"
        updated_at: "{updated_at}"
        closed_at: "{closed_at}"
        due_on: "{due_on}"
      harborlight_tide_tables_issues_one_issue_milestones: {id: "{id}", title: "{title}"}
      harborlight_tide_tables_issues_milestones: {id: "{id}", title: "{title}"}
      harborlight_tide_tables_issues_milestones_2: {id: "{id}", title: "{title}"}
      harborlight_tide_tables_milestones_milestones: "{unknown if unlike(this, {'state': 'open', 'closed_at': null}) else {'id': id, 'title': title, 'tw_items_center_shown': unknown, 'flex_text_block_shown': open_issues, 'flex_text_block_shown_2': closed_issues, 'flex_text_block_datetime_shown': updated_at, 'flex_text_block_shown_3': time(updated_at, '%Y-%m-%d %H:%M:%S +00:00; from=local,utc'), 'has_octicon_calendar': not due_on, 'has_flex_text_inline_2': not not due_on, 'flex_text_inline_date_shown': time(due_on, '%Y-%m-%dT%H:%M:%SZ; at=00:00:00 from=local,utc'), 'deadline': time(due_on, '%Y-%m-%d; from=local,utc'), 'has_render_content': not not description, 'content': description}}"
      harborlight_tide_tables_issues_new_milestones: {id: "{id}", title: "{title}"}
  org:
    keys: [id, name]
    fields:
      id: {kind: number}
      name: {kind: string}
      full_name: {kind: string}
      email: {kind: string}
      avatar_url:
        kind: string
        computed:
          rule: "http://127.0.0.1:18101/avatars/{text(name, 'md5; unseen=capitals,padding')}"
          support: 6
          example: name='harborlight' -> 'http://127.0.0.1:18101/avatars/65132e422fb16ccce3b2c6139a6db63d'
          evidence: [02-api.har.gz#12, 02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#68]
      description:
        kind: string
        computed:
          rule: "{'Code of ' + full_name if full_name else ''}"
          support: 6
          example: full_name='Harborlight Labs' -> 'Code of Harborlight Labs'
          evidence: [02-api.har.gz#12, 02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#68]
      website: {kind: string}
      location: {kind: string}
      visibility: {kind: string}
      repo_admin_change_team_access: {kind: boolean}
      username:
        kind: string
        computed:
          rule: "{name}"
          support: 6
          evidence: [02-api.har.gz#12, 02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#68]
      login:
        kind: string
        computed:
          rule: "{name}"
          support: 3
          evidence: [02-api.har.gz#12, 02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#68]
          rivals: ["{username}"]
      login_name: {kind: string}
      source_id: {kind: number}
      html_url: {kind: string}
      language: {kind: string}
      is_admin: {kind: boolean}
      last_login: {kind: time}
      created: {kind: time}
      restricted: {kind: boolean}
      active: {kind: boolean}
      prohibit_login: {kind: boolean}
      followers_count: {kind: number}
      following_count: {kind: number}
      starred_repos_count: {kind: number}
    views:
      embedded:
        id: "{id}"
        login: "{login}"
        login_name: "{login_name}"
        source_id: "{source_id}"
        full_name: "{full_name}"
        email: "{email}"
        avatar_url: "{avatar_url}"
        html_url: "{html_url}"
        language: "{language}"
        is_admin: "{is_admin}"
        last_login: "{last_login}"
        created: "{created}"
        restricted: "{restricted}"
        active: "{active}"
        prohibit_login: "{prohibit_login}"
        location: "{location}"
        website: "{website}"
        description: "{description}"
        visibility: "{visibility}"
        followers_count: "{followers_count}"
        following_count: "{following_count}"
        starred_repos_count: "{starred_repos_count}"
        username: "{username}"
      item:
        id: "{id}"
        name: "{name}"
        full_name: "{full_name}"
        email: "{email}"
        avatar_url: "{avatar_url}"
        description: "{description}"
        website: "{website}"
        location: "{location}"
        visibility: "{visibility}"
        repo_admin_change_team_access: "{repo_admin_change_team_access}"
        username: "{username}"
      embedded2:
        id: "{id}"
        login: "{login}"
        login_name: "{login_name}"
        source_id: "{source_id}"
        full_name: "{full_name}"
        email: "{email}"
        avatar_url: "{avatar_url}"
        html_url: "{html_url}"
        language: "{language}"
        is_admin: "{is_admin}"
        last_login: "{last_login}"
        created: "{created}"
        restricted: "{restricted}"
        active: "{active}"
        prohibit_login: "{prohibit_login}"
        location: "{location}"
        website: "{website}"
        description: "{description}"
        visibility: "{visibility}"
        followers_count: "{followers_count}"
        following_count: "{following_count}"
        starred_repos_count: "{starred_repos_count}"
        username: "{username}"
      embedded3:
        id: "{id}"
        login: "{login}"
        login_name: "{login_name}"
        source_id: "{source_id}"
        full_name: "{full_name}"
        email: "{email}"
        avatar_url: "{avatar_url}"
        html_url: "{html_url}"
        language: "{language}"
        is_admin: "{is_admin}"
        last_login: "{last_login}"
        created: "{created}"
        restricted: "{restricted}"
        active: "{active}"
        prohibit_login: "{prohibit_login}"
        location: "{location}"
        website: "{website}"
        description: "{description}"
        visibility: "{visibility}"
        followers_count: "{followers_count}"
        following_count: "{following_count}"
        starred_repos_count: "{starred_repos_count}"
        username: "{username}"
  page:
    keys: [sub_url]
    fields:
      title: {kind: string}
      html_url:
        kind: string
        computed:
          rule: "{repo.html_url}/wiki/{agreed(sub_url, slug(title, 'query-escape; case=keep,upper-first'))}"
          support: 10
          example: repo.html_url='http://127.0.0.1:18101/harborlight/tide-tables', sub_url='Data-Sources', title='Data Sources' -> 'http://127.0.0.1:18101/harborlight/tide-tables/wiki/Data-Sources'
          evidence: [02-api.har.gz#50, 02-api.har.gz#213, 02-api.har.gz#215, 02-api.har.gz#193]
      sub_url: {kind: string}
      last_commit.sha: {kind: string}
      last_commit.author.name: {kind: string}
      last_commit.author.email: {kind: string}
      last_commit.author.date: {kind: time}
      last_commit.commiter.name: {kind: string}
      last_commit.commiter.email: {kind: string}
      last_commit.commiter.date: {kind: time}
      last_commit.message: {kind: string}
      content_base64: {kind: string}
      commit_count: {kind: number}
      sidebar: {kind: string}
      footer: {kind: string}
      repo: {kind: link, link: repo, on_delete: cascade}
    views:
      item:
        title: "{title}"
        html_url: "{html_url}"
        sub_url: "{sub_url}"
        last_commit:
          sha: "{last_commit.sha}"
          author:
            name: "{last_commit.author.name}"
            email: "{last_commit.author.email}"
            date: "{last_commit.author.date}"
          commiter:
            name: "{last_commit.commiter.name}"
            email: "{last_commit.commiter.email}"
            date: "{last_commit.commiter.date}"
          message: "{last_commit.message}"
        content_base64: "{content_base64}"
        commit_count: "{commit_count}"
        sidebar: "{sidebar}"
        footer: "{footer}"
      row:
        title: "{title}"
        html_url: "{html_url}"
        sub_url: "{sub_url}"
        last_commit:
          sha: "{last_commit.sha}"
          author:
            name: "{last_commit.author.name}"
            email: "{last_commit.author.email}"
            date: "{last_commit.author.date}"
          commiter:
            name: "{last_commit.commiter.name}"
            email: "{last_commit.commiter.email}"
            date: "{last_commit.commiter.date}"
          message: "{last_commit.message}"
  repo:
    keys: [id, name]
    fields:
      id: {kind: number}
      owner: {kind: link, link: org, on_delete: cascade}
      name: {kind: string}
      full_name:
        kind: string
        computed:
          rule: "{owner.name}/{name}"
          support: 11
          example: owner.name='harborlight', name='tide-tables' -> 'harborlight/tide-tables'
          evidence: [02-api.har.gz#16, 02-api.har.gz#75, 02-api.har.gz#131, 02-api.har.gz#136]
      description: {kind: string}
      empty: {kind: boolean}
      private: {kind: boolean}
      fork: {kind: boolean}
      template: {kind: boolean}
      mirror: {kind: boolean}
      size: {kind: number}
      language: {kind: string}
      languages_url:
        kind: string
        computed:
          rule: "{url}/languages"
          support: 11
          example: url='http://127.0.0.1:18101/api/v1/repos/harborlight/tide-tables' -> 'http://127.0.0.1:18101/api/v1/repos/harborlight/tide-tables/language…
          evidence: [02-api.har.gz#16, 02-api.har.gz#75, 02-api.har.gz#131, 02-api.har.gz#156]
      html_url:
        kind: string
        computed:
          rule: "{owner.html_url}/{name}"
          support: 11
          example: owner.html_url='http://127.0.0.1:18101/harborlight', name='tide-tables' -> 'http://127.0.0.1:18101/harborlight/tide-tables'
          evidence: [02-api.har.gz#16, 02-api.har.gz#75, 02-api.har.gz#131, 02-api.har.gz#156]
      url:
        kind: string
        computed:
          rule: "http://127.0.0.1:18101/api/v1/repos/{full_name}"
          support: 11
          example: full_name='harborlight/tide-tables' -> 'http://127.0.0.1:18101/api/v1/repos/harborlight/tide-tables'
          evidence: [02-api.har.gz#16, 02-api.har.gz#75, 02-api.har.gz#131, 02-api.har.gz#156]
      link: {kind: string}
      ssh_url:
        kind: string
        computed:
          rule: "nobody@127.0.0.1:{full_name}.git"
          support: 11
          example: full_name='harborlight/tide-tables' -> 'nobody@127.0.0.1:harborlight/tide-tables.git'
          evidence: [02-api.har.gz#16, 02-api.har.gz#75, 02-api.har.gz#131, 02-api.har.gz#156]
      clone_url:
        kind: string
        computed:
          rule: "{html_url}.git"
          support: 11
          example: html_url='http://127.0.0.1:18101/harborlight/tide-tables' -> 'http://127.0.0.1:18101/harborlight/tide-tables.git'
          evidence: [02-api.har.gz#16, 02-api.har.gz#75, 02-api.har.gz#131, 02-api.har.gz#156]
      original_url: {kind: string}
      website: {kind: string}
      stars_count: {kind: number}
      forks_count: {kind: number}
      watchers_count: {kind: number}
      open_issues_count:
        kind: number
        computed:
          rule: "{count('issue', 'repository', 'state', 'open')}"
          support: 11
          evidence: [02-api.har.gz#16, 02-api.har.gz#75, 02-api.har.gz#131, 02-api.har.gz#156]
      open_pr_counter: {kind: number}
      release_counter: {kind: number}
      default_branch: {kind: string}
      archived: {kind: boolean}
      created_at: {kind: time}
      updated_at: {kind: time}
      archived_at: {kind: time}
      has_code: {kind: boolean}
      has_issues: {kind: boolean}
      has_wiki: {kind: boolean}
      has_pull_requests: {kind: boolean}
      has_projects: {kind: boolean}
      projects_mode: {kind: string}
      has_releases: {kind: boolean}
      has_packages: {kind: boolean}
      has_actions: {kind: boolean}
      ignore_whitespace_conflicts: {kind: boolean}
      allow_merge_commits: {kind: boolean}
      allow_rebase: {kind: boolean}
      allow_rebase_explicit: {kind: boolean}
      allow_squash_merge: {kind: boolean}
      allow_fast_forward_only_merge: {kind: boolean}
      allow_rebase_update: {kind: boolean}
      allow_manual_merge: {kind: boolean}
      autodetect_manual_merge: {kind: boolean}
      default_delete_branch_after_merge: {kind: boolean}
      default_merge_style: {kind: string}
      default_allow_maintainer_edit: {kind: boolean}
      avatar_url: {kind: string}
      internal: {kind: boolean}
      mirror_interval: {kind: string}
      object_format_name: {kind: string}
      mirror_updated: {kind: time}
      topics: {kind: array}
      licenses: {kind: array}
      latest_commit_status: {}
      locale_latest_commit_status: {kind: string}
      permissions.admin: {kind: boolean}
      permissions.push: {kind: boolean}
      permissions.pull: {kind: boolean}
      internal_tracker.enable_time_tracker: {kind: boolean}
      internal_tracker.allow_only_contributors_to_track_time: {kind: boolean}
      internal_tracker.enable_issue_dependencies: {kind: boolean}
      owner_in_embedded:
        kind: link
        link: org
        computed:
          rule: "{owner}"
          support: 3
          evidence: [02-api.har.gz#16, 02-api.har.gz#131, 02-api.har.gz#136, 02-api.har.gz#147]
      owner_in_row: {}
      name_in_row: {kind: string}
      description_in_row: {kind: string}
      size_in_row: {kind: number}
      languages_url_in_row: {kind: string}
      url_in_row: {kind: string}
      link_in_row:
        kind: string
        computed:
          rule: "/{full_name}"
          support: 7
          example: full_name='harborlight/tide-tables' -> '/harborlight/tide-tables'
          evidence: [02-api.har.gz#16]
      ssh_url_in_row: {kind: string}
      clone_url_in_row: {kind: string}
      watchers_count_in_row: {kind: number}
      open_issues_count_in_row: {kind: number}
      default_branch_in_row: {kind: string}
      created_at_in_row: {kind: time}
      updated_at_in_row: {kind: time}
      archived_at_in_row: {kind: time}
      has_code_in_row: {kind: boolean}
      has_issues_in_row: {kind: boolean}
      has_wiki_in_row: {kind: boolean}
      has_pull_requests_in_row: {kind: boolean}
      has_projects_in_row: {kind: boolean}
      projects_mode_in_row: {kind: string}
      has_releases_in_row: {kind: boolean}
      has_packages_in_row: {kind: boolean}
      allow_merge_commits_in_row: {kind: boolean}
      allow_rebase_in_row: {kind: boolean}
      allow_rebase_explicit_in_row: {kind: boolean}
      allow_squash_merge_in_row: {kind: boolean}
      allow_fast_forward_only_merge_in_row: {kind: boolean}
      allow_rebase_update_in_row: {kind: boolean}
      default_merge_style_in_row: {kind: string}
      object_format_name_in_row: {kind: string}
      topics_in_row: {}
      licenses_in_row: {}
    views:
      item:
        id: "{id}"
        owner: "{view(owner, 'embedded')}"
        name: "{name}"
        full_name: "{full_name}"
        description: "{description}"
        empty: "{empty}"
        private: "{private}"
        fork: "{fork}"
        template: "{template}"
        mirror: "{mirror}"
        size: "{size}"
        language: "{language}"
        languages_url: "{languages_url}"
        html_url: "{html_url}"
        url: "{url}"
        link: "{link}"
        ssh_url: "{ssh_url}"
        clone_url: "{clone_url}"
        original_url: "{original_url}"
        website: "{website}"
        stars_count: "{stars_count}"
        forks_count: "{forks_count}"
        watchers_count: "{watchers_count}"
        open_issues_count: "{open_issues_count}"
        open_pr_counter: "{open_pr_counter}"
        release_counter: "{release_counter}"
        default_branch: "{default_branch}"
        archived: "{archived}"
        created_at: "{created_at}"
        updated_at: "{updated_at}"
        archived_at: "{archived_at}"
        permissions: {admin: "{permissions.admin}", push: "{permissions.push}", pull: "{permissions.pull}"}
        has_code: "{has_code}"
        has_issues: "{has_issues}"
        internal_tracker:
          enable_time_tracker: "{internal_tracker.enable_time_tracker}"
          allow_only_contributors_to_track_time: "{internal_tracker.allow_only_contributors_to_track_time}"
          enable_issue_dependencies: "{internal_tracker.enable_issue_dependencies}"
        has_wiki: "{has_wiki}"
        has_pull_requests: "{has_pull_requests}"
        has_projects: "{has_projects}"
        projects_mode: "{projects_mode}"
        has_releases: "{has_releases}"
        has_packages: "{has_packages}"
        has_actions: "{has_actions}"
        ignore_whitespace_conflicts: "{ignore_whitespace_conflicts}"
        allow_merge_commits: "{allow_merge_commits}"
        allow_rebase: "{allow_rebase}"
        allow_rebase_explicit: "{allow_rebase_explicit}"
        allow_squash_merge: "{allow_squash_merge}"
        allow_fast_forward_only_merge: "{allow_fast_forward_only_merge}"
        allow_rebase_update: "{allow_rebase_update}"
        allow_manual_merge: "{allow_manual_merge}"
        autodetect_manual_merge: "{autodetect_manual_merge}"
        default_delete_branch_after_merge: "{default_delete_branch_after_merge}"
        default_merge_style: "{default_merge_style}"
        default_allow_maintainer_edit: "{default_allow_maintainer_edit}"
        avatar_url: "{avatar_url}"
        internal: "{internal}"
        mirror_interval: "{mirror_interval}"
        object_format_name: "{object_format_name}"
        mirror_updated: "{mirror_updated}"
        topics: "{topics}"
        licenses: "{licenses}"
      embedded: {id: "{id}", name: "{name}", owner: "{owner_in_embedded.name}", full_name: "{full_name}"}
      embedded2: {id: "{id}", name: "{name}", owner: "{owner_in_embedded.name}", full_name: "{full_name}"}
      row:
        id: "{id}"
        owner: "{view(owner, 'embedded2')}"
        name: "{name}"
        full_name: "{full_name}"
        description: "{description}"
        empty: "{empty}"
        private: "{private}"
        fork: "{fork}"
        template: "{template}"
        mirror: "{mirror}"
        size: "{size}"
        language: "{language}"
        languages_url: "{languages_url}"
        html_url: "{html_url}"
        url: "{url}"
        link: "{link}"
        ssh_url: "{ssh_url}"
        clone_url: "{clone_url}"
        original_url: "{original_url}"
        website: "{website}"
        stars_count: "{stars_count}"
        forks_count: "{forks_count}"
        watchers_count: "{watchers_count}"
        open_issues_count: "{open_issues_count}"
        open_pr_counter: "{open_pr_counter}"
        release_counter: "{release_counter}"
        default_branch: "{default_branch}"
        archived: "{archived}"
        created_at: "{created_at}"
        updated_at: "{updated_at}"
        archived_at: "{archived_at}"
        permissions: {admin: "{permissions.admin}", push: "{permissions.push}", pull: "{permissions.pull}"}
        has_code: "{has_code}"
        has_issues: "{has_issues}"
        internal_tracker:
          enable_time_tracker: "{internal_tracker.enable_time_tracker}"
          allow_only_contributors_to_track_time: "{internal_tracker.allow_only_contributors_to_track_time}"
          enable_issue_dependencies: "{internal_tracker.enable_issue_dependencies}"
        has_wiki: "{has_wiki}"
        has_pull_requests: "{has_pull_requests}"
        has_projects: "{has_projects}"
        projects_mode: "{projects_mode}"
        has_releases: "{has_releases}"
        has_packages: "{has_packages}"
        has_actions: "{has_actions}"
        ignore_whitespace_conflicts: "{ignore_whitespace_conflicts}"
        allow_merge_commits: "{allow_merge_commits}"
        allow_rebase: "{allow_rebase}"
        allow_rebase_explicit: "{allow_rebase_explicit}"
        allow_squash_merge: "{allow_squash_merge}"
        allow_fast_forward_only_merge: "{allow_fast_forward_only_merge}"
        allow_rebase_update: "{allow_rebase_update}"
        allow_manual_merge: "{allow_manual_merge}"
        autodetect_manual_merge: "{autodetect_manual_merge}"
        default_delete_branch_after_merge: "{default_delete_branch_after_merge}"
        default_merge_style: "{default_merge_style}"
        default_allow_maintainer_edit: "{default_allow_maintainer_edit}"
        avatar_url: "{avatar_url}"
        internal: "{internal}"
        mirror_interval: "{mirror_interval}"
        object_format_name: "{object_format_name}"
        mirror_updated: "{mirror_updated}"
        topics: "{topics}"
        licenses: "{licenses}"
      written:
        id: "{id}"
        owner: "{view(owner, 'embedded3')}"
        name: "{name}"
        full_name: "{full_name}"
        description: "{description}"
        empty: "{empty}"
        private: "{private}"
        fork: "{fork}"
        template: "{template}"
        mirror: "{mirror}"
        size: "{size}"
        language: "{language}"
        languages_url: "{languages_url}"
        html_url: "{html_url}"
        url: "{url}"
        link: "{link}"
        ssh_url: "{ssh_url}"
        clone_url: "{clone_url}"
        original_url: "{original_url}"
        website: "{website}"
        stars_count: "{stars_count}"
        forks_count: "{forks_count}"
        watchers_count: "{watchers_count}"
        open_issues_count: "{open_issues_count}"
        open_pr_counter: "{open_pr_counter}"
        release_counter: "{release_counter}"
        default_branch: "{default_branch}"
        archived: "{archived}"
        created_at: "{created_at}"
        updated_at: "{updated_at}"
        archived_at: "{archived_at}"
        permissions: {admin: "{permissions.admin}", push: "{permissions.push}", pull: "{permissions.pull}"}
        has_code: "{has_code}"
        has_issues: "{has_issues}"
        internal_tracker:
          enable_time_tracker: "{internal_tracker.enable_time_tracker}"
          allow_only_contributors_to_track_time: "{internal_tracker.allow_only_contributors_to_track_time}"
          enable_issue_dependencies: "{internal_tracker.enable_issue_dependencies}"
        has_wiki: "{has_wiki}"
        has_pull_requests: "{has_pull_requests}"
        has_projects: "{has_projects}"
        projects_mode: "{projects_mode}"
        has_releases: "{has_releases}"
        has_packages: "{has_packages}"
        has_actions: "{has_actions}"
        ignore_whitespace_conflicts: "{ignore_whitespace_conflicts}"
        allow_merge_commits: "{allow_merge_commits}"
        allow_rebase: "{allow_rebase}"
        allow_rebase_explicit: "{allow_rebase_explicit}"
        allow_squash_merge: "{allow_squash_merge}"
        allow_fast_forward_only_merge: "{allow_fast_forward_only_merge}"
        allow_rebase_update: "{allow_rebase_update}"
        allow_manual_merge: "{allow_manual_merge}"
        autodetect_manual_merge: "{autodetect_manual_merge}"
        default_delete_branch_after_merge: "{default_delete_branch_after_merge}"
        default_merge_style: "{default_merge_style}"
        default_allow_maintainer_edit: "{default_allow_maintainer_edit}"
        avatar_url: "{avatar_url}"
        internal: "{internal}"
        mirror_interval: "{mirror_interval}"
        object_format_name: "{object_format_name}"
        mirror_updated: "{mirror_updated}"
        topics: "{topics}"
        licenses: "{licenses}"
      embedded3: {id: "{id}", name: "{name}", owner: "{owner_in_embedded.name}", full_name: "{full_name}"}
      row2:
        repository:
          id: "{id}"
          owner: "{owner_in_row}"
          name: "{name_in_row}"
          full_name: "{full_name}"
          description: "{description_in_row}"
          empty: "{empty}"
          private: "{private}"
          fork: "{fork}"
          template: "{template}"
          mirror: "{mirror}"
          size: "{size_in_row}"
          language: "{language}"
          languages_url: "{languages_url_in_row}"
          html_url: "{html_url}"
          url: "{url_in_row}"
          link: "{link_in_row}"
          ssh_url: "{ssh_url_in_row}"
          clone_url: "{clone_url_in_row}"
          original_url: "{original_url}"
          website: "{website}"
          stars_count: "{stars_count}"
          forks_count: "{forks_count}"
          watchers_count: "{watchers_count_in_row}"
          open_issues_count: "{open_issues_count_in_row}"
          open_pr_counter: "{open_pr_counter}"
          release_counter: "{release_counter}"
          default_branch: "{default_branch_in_row}"
          archived: "{archived}"
          created_at: "{created_at_in_row}"
          updated_at: "{updated_at_in_row}"
          archived_at: "{archived_at_in_row}"
          has_code: "{has_code_in_row}"
          has_issues: "{has_issues_in_row}"
          has_wiki: "{has_wiki_in_row}"
          has_pull_requests: "{has_pull_requests_in_row}"
          has_projects: "{has_projects_in_row}"
          projects_mode: "{projects_mode_in_row}"
          has_releases: "{has_releases_in_row}"
          has_packages: "{has_packages_in_row}"
          has_actions: "{has_actions}"
          ignore_whitespace_conflicts: "{ignore_whitespace_conflicts}"
          allow_merge_commits: "{allow_merge_commits_in_row}"
          allow_rebase: "{allow_rebase_in_row}"
          allow_rebase_explicit: "{allow_rebase_explicit_in_row}"
          allow_squash_merge: "{allow_squash_merge_in_row}"
          allow_fast_forward_only_merge: "{allow_fast_forward_only_merge_in_row}"
          allow_rebase_update: "{allow_rebase_update_in_row}"
          allow_manual_merge: "{allow_manual_merge}"
          autodetect_manual_merge: "{autodetect_manual_merge}"
          default_delete_branch_after_merge: "{default_delete_branch_after_merge}"
          default_merge_style: "{default_merge_style_in_row}"
          default_allow_maintainer_edit: "{default_allow_maintainer_edit}"
          avatar_url: "{avatar_url}"
          internal: "{internal}"
          mirror_interval: "{mirror_interval}"
          object_format_name: "{object_format_name_in_row}"
          mirror_updated: "{mirror_updated}"
          topics: "{topics_in_row}"
          licenses: "{licenses_in_row}"
        latest_commit_status: "{latest_commit_status}"
        locale_latest_commit_status: "{locale_latest_commit_status}"
  user:
    keys: [id]
    fields:
      id: {kind: number}
      login: {kind: string}
      login_name: {kind: string}
      source_id: {kind: number}
      full_name: {kind: string}
      email:
        kind: string
        computed:
          rule: "{login}@example.com"
          support: 3
          example: login='marit' -> 'marit@example.com'
          evidence: [02-api.har.gz#7, 02-api.har.gz#127, 02-api.har.gz#143, 02-api.har.gz#147]
      avatar_url:
        kind: string
        computed:
          rule: "http://127.0.0.1:18101/avatars/{text(email, 'md5; unseen=capitals,padding')}"
          support: 3
          example: email='marit@example.com' -> 'http://127.0.0.1:18101/avatars/757f38dac0a4e63a8e311cd1e91ff6f7'
          evidence: [02-api.har.gz#7, 02-api.har.gz#127, 02-api.har.gz#143, 02-api.har.gz#147]
      html_url: {kind: string}
      language: {kind: string}
      is_admin: {kind: boolean}
      last_login: {kind: time}
      created: {kind: time}
      restricted: {kind: boolean}
      active: {kind: boolean}
      prohibit_login: {kind: boolean}
      location: {kind: string}
      website: {kind: string}
      description: {kind: string}
      visibility: {kind: string}
      followers_count: {kind: number}
      following_count: {kind: number}
      starred_repos_count: {kind: number}
      username:
        kind: string
        computed:
          rule: "{login}"
          support: 3
          evidence: [02-api.har.gz#7, 02-api.har.gz#127, 02-api.har.gz#143, 02-api.har.gz#147]
      email_in_embedded:
        kind: string
        computed:
          rule: "{login}@noreply.example.com"
          support: 3
          example: login='marit' -> 'marit@noreply.example.com'
          evidence: [02-api.har.gz#7, 02-api.har.gz#171, 02-api.har.gz#178, 02-api.har.gz#183]
      language_in_embedded: {kind: string}
      is_admin_in_embedded: {kind: boolean}
      last_login_in_embedded: {kind: time}
      active_in_embedded: {kind: boolean}
    views:
      embedded:
        id: "{id}"
        login: "{login}"
        login_name: "{login_name}"
        source_id: "{source_id}"
        full_name: "{full_name}"
        email: "{email_in_embedded}"
        avatar_url: "{avatar_url}"
        html_url: "{html_url}"
        language: "{language_in_embedded}"
        is_admin: "{is_admin_in_embedded}"
        last_login: "{last_login_in_embedded}"
        created: "{created}"
        restricted: "{restricted}"
        active: "{active_in_embedded}"
        prohibit_login: "{prohibit_login}"
        location: "{location}"
        website: "{website}"
        description: "{description}"
        visibility: "{visibility}"
        followers_count: "{followers_count}"
        following_count: "{following_count}"
        starred_repos_count: "{starred_repos_count}"
        username: "{username}"
      embedded2:
        id: "{id}"
        login: "{login}"
        login_name: "{login_name}"
        source_id: "{source_id}"
        full_name: "{full_name}"
        email: "{email}"
        avatar_url: "{avatar_url}"
        html_url: "{html_url}"
        language: "{language}"
        is_admin: "{is_admin}"
        last_login: "{last_login}"
        created: "{created}"
        restricted: "{restricted}"
        active: "{active}"
        prohibit_login: "{prohibit_login}"
        location: "{location}"
        website: "{website}"
        description: "{description}"
        visibility: "{visibility}"
        followers_count: "{followers_count}"
        following_count: "{following_count}"
        starred_repos_count: "{starred_repos_count}"
        username: "{username}"
      embedded3:
        id: "{id}"
        login: "{login}"
        login_name: "{login_name}"
        source_id: "{source_id}"
        full_name: "{full_name}"
        email: "{email_in_embedded}"
        avatar_url: "{avatar_url}"
        html_url: "{html_url}"
        language: "{language}"
        is_admin: "{is_admin}"
        last_login: "{last_login_in_embedded}"
        created: "{created}"
        restricted: "{restricted}"
        active: "{active_in_embedded}"
        prohibit_login: "{prohibit_login}"
        location: "{location}"
        website: "{website}"
        description: "{description}"
        visibility: "{visibility}"
        followers_count: "{followers_count}"
        following_count: "{following_count}"
        starred_repos_count: "{starred_repos_count}"
        username: "{username}"
operations:
- route: "GET /api/v1/repos/{org}/{repo}/issues/comments"
  name: list_comment_issue
  kind: list
  type: comment
  calls: 3
  evidence: [02-api.har.gz#30, 02-api.har.gz#36, 02-api.har.gz#190]
  find:
  - name: org
    type: org
    by:
    - {name: "{path.org}"}
    missing:
      status: 500
      headers: {content-type: application/json;charset=utf-8}
      body:
        message: "org does not exist [id: 0, repo_id: 1, index: {path.org}]"
        url: http://127.0.0.1:18101/api/swagger
      evidence: [02-api.har.gz#189]
  - name: repo
    type: repo
    by:
    - {name: "{path.repo}", owner: "{found.org}"}
    missing:
      status: 500
      headers: {content-type: application/json;charset=utf-8}
      body:
        message: "repo does not exist [id: 0, repo_id: 1, index: {path.repo}]"
        url: http://127.0.0.1:18101/api/swagger
      evidence: [02-api.har.gz#189]
  listing:
    within: {repo: "{found.repo}"}
    parameters:
      query.limit: {role: size, evidence: [02-api.har.gz#16]}
      query.page: {role: page, evidence: [02-api.har.gz#15, 02-api.har.gz#16]}
      query.sort: {role: sort, evidence: [02-api.har.gz#16]}
      query.order: {role: direction, default: asc, evidence: [02-api.har.gz#16]}
      query.created_by:
        role: filter
        rule: "{agreed(matches(user.login, value), matches(user.username, value))}"
        form: (?!(?i:all|any|none|null|me|\*)$)[^~!<>=].*
        must_exist: true
        evidence: [02-api.har.gz#168]
    order: ['#']
    ties: ['#', ~#]
    collations: [bytes]
    longest: 15
  reply:
    status: 200
    headers:
      content-type: application/json;charset=utf-8
      x-total-count: "{page.total}"
      link: ["{'<' + with_query(page.url, 'page', page.next, 'sorted') + '>; rel=\"next\"' if page.more else absent}", "{'<' + with_query(page.url, 'page', plus(page.count or 1, 0), 'sorted') + '>; rel=\"last\"' if page.more else absent}", "{'<' + with_query(page.url, 'page', 1, 'sorted') + '>; rel=\"first\"' if page.offset > 0 else absent}", "{'<' + with_query(page.url, 'page', page.previous, 'sorted') + '>; rel=\"prev\"' if page.offset > 0 else absent}"]
    body: "{view(page.rows, 'item')}"
    evidence: [02-api.har.gz#30, 02-api.har.gz#36]
  example:
    path: {org: harborlight, repo: tide-tables}
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "DELETE /api/v1/repos/{org}/{repo}/issues/comments/{comment}"
  name: delete_comment
  kind: delete
  type: comment
  calls: 1
  evidence: [02-api.har.gz#184]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  - name: this
    type: comment
    by:
    - {id: "{path.comment}", repo: "{found.repo}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json;charset=utf-8}
      body:
        errors: ["comment does not exist [id: {path.comment}, issue_id: 0]"]
        message: not found
        url: http://127.0.0.1:18101/api/swagger
      evidence: [02-api.har.gz#185, 02-api.har.gz#188]
  effects:
  - {do: delete, type: comment}
  reply: {status: 204, evidence: [02-api.har.gz#184]}
  reply_first: true
  example:
    path: {org: harborlight, repo: tide-tables, comment: '41'}
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "GET /api/v1/repos/{org}/{repo}/issues/comments/{comment}"
  name: get_comment
  kind: read
  type: comment
  calls: 4
  evidence: [02-api.har.gz#172, 02-api.har.gz#175, 02-api.har.gz#179]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  - name: this
    type: comment
    by:
    - {id: "{path.comment}", repo: "{found.repo}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json;charset=utf-8}
      body:
        errors: ["comment does not exist [id: {path.comment}, issue_id: 0]"]
        message: not found
        url: http://127.0.0.1:18101/api/swagger
      evidence: [02-api.har.gz#185, 02-api.har.gz#188]
  reply:
    status: 200
    headers: {content-type: application/json;charset=utf-8}
    body: "{view(this, 'item')}"
    evidence: [02-api.har.gz#172, 02-api.har.gz#175]
  example:
    path: {org: harborlight, repo: tide-tables, comment: '40'}
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "PATCH /api/v1/repos/{org}/{repo}/issues/comments/{comment}"
  name: update_comment
  kind: update
  type: comment
  calls: 1
  evidence: [02-api.har.gz#182]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  - name: this
    type: comment
    by:
    - {id: "{path.comment}", repo: "{found.repo}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json;charset=utf-8}
      body:
        errors: ["comment does not exist [id: {path.comment}, issue_id: 0]"]
        message: not found
        url: http://127.0.0.1:18101/api/swagger
      evidence: [02-api.har.gz#185, 02-api.har.gz#188]
  inputs:
    body.body: {kinds: [string], within: [0, 4100]}
  guards:
  - name: body.body is empty
    when: "{body.body == ''}"
    withheld: another call is refused when body.body is empty, and no recorded one of this kind tried it
    suspected: true
  effects:
  - do: update
    type: comment
    set:
      body:
        rule: "{body.body if has(body.body) else old.body}"
        support: 1
        example: body.body='Surveyed twice.', old.body='Surveyed & confirmed.' -> 'Surveyed twice.'
        evidence: [02-api.har.gz#182]
      updated_at: {rule: "{now('%Y-%m-%dT%H:%M:%SZ')}", support: 3, evidence: [02-api.har.gz#182]}
  reply:
    status: 200
    headers: {content-type: application/json;charset=utf-8}
    body: "{view(this, 'item')}"
    evidence: [02-api.har.gz#182]
  example:
    path: {org: harborlight, repo: tide-tables, comment: '40'}
    body: {body: Surveyed twice.}
    encoding: json
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "GET /api/v1/repos/{org}/{repo}/issues/{issue}/comments"
  name: list_comment
  kind: list
  type: comment
  calls: 7
  evidence: [02-api.har.gz#47, 02-api.har.gz#48, 02-api.har.gz#49]
  find:
  - name: org
    type: org
    by:
    - {name: "{path.org}"}
    missing:
      status: 500
      headers: {content-type: application/json;charset=utf-8}
      body:
        message: "org does not exist [id: 0, repo_id: 1, index: {path.org}]"
        url: http://127.0.0.1:18101/api/swagger
      evidence: [02-api.har.gz#189]
  - name: repo
    type: repo
    by:
    - {name: "{path.repo}", owner: "{found.org}"}
    missing:
      status: 500
      headers: {content-type: application/json;charset=utf-8}
      body:
        message: "repo does not exist [id: 0, repo_id: 1, index: {path.repo}]"
        url: http://127.0.0.1:18101/api/swagger
      evidence: [02-api.har.gz#189]
  - name: issue
    type: issue
    by:
    - {number: "{path.issue}", repository: "{found.repo}"}
    form: '[0-9]+'
    missing:
      status: 500
      headers: {content-type: application/json;charset=utf-8}
      body:
        message: "issue does not exist [id: 0, repo_id: 1, index: {path.issue}]"
        url: http://127.0.0.1:18101/api/swagger
      evidence: [02-api.har.gz#189]
  listing:
    within: {issue_url: "{found.issue}"}
    parameters:
      query.limit: {role: size, evidence: [02-api.har.gz#16]}
      query.page: {role: page, evidence: [02-api.har.gz#15, 02-api.har.gz#16]}
      query.sort: {role: sort, evidence: [02-api.har.gz#16]}
      query.order: {role: direction, default: asc, evidence: [02-api.har.gz#16]}
      query.created_by:
        role: filter
        rule: "{agreed(matches(user.login, value), matches(user.username, value))}"
        form: (?!(?i:all|any|none|null|me|\*)$)[^~!<>=].*
        must_exist: true
        evidence: [02-api.har.gz#168]
    order: ['#']
    ties: ['#', ~#]
    collations: [bytes]
    longest: 15
  reply:
    status: 200
    headers:
      content-type: application/json;charset=utf-8
      x-total-count: "{page.total}"
      link: ["{'<' + with_query(page.url, 'page', page.next, 'sorted') + '>; rel=\"next\"' if page.more else absent}", "{'<' + with_query(page.url, 'page', plus(page.count or 1, 0), 'sorted') + '>; rel=\"last\"' if page.more else absent}", "{'<' + with_query(page.url, 'page', 1, 'sorted') + '>; rel=\"first\"' if page.offset > 0 else absent}", "{'<' + with_query(page.url, 'page', page.previous, 'sorted') + '>; rel=\"prev\"' if page.offset > 0 else absent}"]
    body: "{view(page.rows, 'item')}"
    evidence: [02-api.har.gz#47, 02-api.har.gz#48]
  example:
    path: {org: harborlight, repo: tide-tables, issue: '1'}
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "POST /api/v1/repos/{org}/{repo}/issues/{issue}/comments"
  name: create_comment
  kind: create
  type: comment
  calls: 3
  evidence: [02-api.har.gz#171, 02-api.har.gz#174, 02-api.har.gz#178]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  - name: issue
    type: issue
    by:
    - {number: "{path.issue}", repository: "{found.repo}"}
    form: '[0-9]+'
    missing:
      status: 500
      headers: {content-type: application/json;charset=utf-8}
      body:
        message: "issue does not exist [id: 0, repo_id: 1, index: {path.issue}]"
        url: http://127.0.0.1:18101/api/swagger
      evidence: [02-api.har.gz#189]
  inputs:
    body.body: {kinds: [string], required: true, within: [1, 4100]}
  guards:
  - name: body.body is empty
    when: "{body.body == ''}"
    reply:
      status: 422
      headers: {content-type: application/json;charset=utf-8}
      body: {message: '[Body]: Required', url: 'http://127.0.0.1:18101/api/swagger'}
      evidence: [02-api.har.gz#181]
  effects:
  - do: create
    type: comment
    set:
      issue_url:
        rule: "{found.issue}"
        support: 3
        evidence: [02-api.har.gz#171, 02-api.har.gz#174, 02-api.har.gz#178]
      repo:
        rule: "{found.repo}"
        support: 3
        evidence: [02-api.har.gz#171, 02-api.har.gz#174, 02-api.har.gz#178]
      body:
        rule: "{body.body}"
        support: 3
        evidence: [02-api.har.gz#171, 02-api.har.gz#174, 02-api.har.gz#178]
      user:
        rule: "{caller}"
        support: 3
        evidence: [02-api.har.gz#171, 02-api.har.gz#174, 02-api.har.gz#178]
        rivals: ["{find('user', 'id', 1)}"]
      id:
        rule: "{next('comment.id')}"
        support: 9
        evidence: [02-api.har.gz#171, 02-api.har.gz#174, 02-api.har.gz#178]
      created_at:
        rule: "{now('%Y-%m-%dT%H:%M:%SZ')}"
        support: 3
        evidence: [02-api.har.gz#171, 02-api.har.gz#174, 02-api.har.gz#178]
      updated_at:
        rule: "{now('%Y-%m-%dT%H:%M:%SZ')}"
        support: 3
        evidence: [02-api.har.gz#171, 02-api.har.gz#174, 02-api.har.gz#178]
        rivals: ["{created_at}"]
      pull_request_url: {rule: '', support: 9, evidence: [02-api.har.gz#171, 02-api.har.gz#174, 02-api.har.gz#178]}
      original_author:
        rule: ''
        support: 9
        evidence: [02-api.har.gz#171, 02-api.har.gz#174, 02-api.har.gz#178]
        rivals: ["{issue_url.original_author}"]
      original_author_id:
        rule: 0
        support: 9
        evidence: [02-api.har.gz#171, 02-api.har.gz#174, 02-api.har.gz#178]
        rivals: ["{issue_url.original_author_id}", "{caller.source_id}"]
      assets:
        rule: []
        support: 9
        evidence: [02-api.har.gz#171, 02-api.har.gz#174, 02-api.har.gz#178]
        rivals: ["{issue_url.assets}"]
  - do: update
    type: issue
    target: "{issue_url}"
    set:
      updated_at: {rule: "{now('%Y-%m-%dT%H:%M:%SZ')}", support: 1, evidence: [02-api.har.gz#174]}
  reply:
    status: 201
    headers: {content-type: application/json;charset=utf-8}
    body: "{view(this, 'item')}"
    evidence: [02-api.har.gz#171, 02-api.har.gz#174]
  example:
    path: {org: harborlight, repo: tide-tables, issue: '13'}
    body: {body: Surveyed & confirmed.}
    encoding: json
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "GET /api/v1/repos/{org}/{repo}/issues"
  name: list_issue
  kind: list
  type: issue
  calls: 20
  evidence: [02-api.har.gz#28, 02-api.har.gz#29, 02-api.har.gz#34]
  find:
  - name: org
    type: org
    by:
    - {name: "{path.org}"}
    missing:
      status: 500
      headers: {content-type: application/json;charset=utf-8}
      body:
        message: "org does not exist [id: 0, repo_id: 1, index: {path.org}]"
        url: http://127.0.0.1:18101/api/swagger
      evidence: [02-api.har.gz#189]
  - name: repo
    type: repo
    by:
    - {name: "{path.repo}", owner: "{found.org}"}
    missing:
      status: 500
      headers: {content-type: application/json;charset=utf-8}
      body:
        message: "repo does not exist [id: 0, repo_id: 1, index: {path.repo}]"
        url: http://127.0.0.1:18101/api/swagger
      evidence: [02-api.har.gz#189]
  listing:
    within: {repository: "{found.repo}"}
    parameters:
      query.limit: {role: size, evidence: [02-api.har.gz#169, 02-api.har.gz#170]}
      query.page: {role: page, evidence: [02-api.har.gz#169, 02-api.har.gz#170]}
      query.state:
        role: filter
        rule: "{matches(state, value)}"
        default: open
        overridable: true
        values: {all: null}
        only: [closed, open, all]
        evidence: [02-api.har.gz#29, 02-api.har.gz#35]
      query.labels:
        role: filter
        rule: "{agreed(matches(labels.name, value), matches_all(labels.name, value))}"
        form: (?!(?i:all|any|none|null|me|\*)$)[^~!<>=].*
        must_exist: true
        evidence: [02-api.har.gz#163, 02-api.har.gz#164]
      query.milestones:
        role: filter
        rule: "{matches(milestone.title, value)}"
        form: (?!(?i:all|any|none|null|me|\*)$)[^~!<>=].*
        must_exist: true
        evidence: [02-api.har.gz#165]
      query.q:
        role: filter
        rule: "{agreed(mentions([title, get(related('comment', 'issue_url'), 'body')], value), mentions([title, get(related('comment', 'issue_url'), 'body'), this.body], value))}"
        evidence: [02-api.har.gz#166, 02-api.har.gz#167]
      query.created_by:
        role: filter
        rule: "{agreed(matches(user.login, value), matches(user.username, value))}"
        form: (?!(?i:all|any|none|null|me|\*)$)[^~!<>=].*
        must_exist: true
        evidence: [02-api.har.gz#168]
      query.sort: {role: sort, evidence: [02-api.har.gz#16]}
      query.order: {role: direction, default: desc, evidence: [02-api.har.gz#16]}
    order: [-#]
    ties: ['#', ~#]
    collations: [bytes]
    longest: 15
  reply:
    status: 200
    headers:
      content-type: application/json;charset=utf-8
      x-total-count: "{page.total}"
      link: ["{'<' + with_query(page.url, 'page', page.next, 'sorted') + '>; rel=\"next\"' if page.more else absent}", "{'<' + with_query(page.url, 'page', plus(page.count or 1, 0), 'sorted') + '>; rel=\"last\"' if page.more else absent}", "{'<' + with_query(page.url, 'page', 1, 'sorted') + '>; rel=\"first\"' if page.offset > 0 else absent}", "{'<' + with_query(page.url, 'page', page.previous, 'sorted') + '>; rel=\"prev\"' if page.offset > 0 else absent}"]
    body: "{view(page.rows, 'row')}"
    evidence: [02-api.har.gz#28, 02-api.har.gz#29]
  example:
    path: {org: harborlight, repo: tide-tables}
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "POST /api/v1/repos/{org}/{repo}/issues"
  name: create_issue
  kind: create
  type: issue
  calls: 5
  evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  inputs:
    body.title: {kinds: [string], required: true, within: [1, 3400]}
    body.body: {kinds: [string], within: [0, 3300]}
    body.labels: {kinds: [array]}
    body.milestone: {kinds: ['null', number]}
    body.assignees: {kinds: [array]}
    body.due_date: {kinds: ['null', string], within: [0, 2000]}
    body.state: {kinds: [string], within: [0, 600]}
  guards:
  - name: body.title is required
    when: "{not has(body.title)}"
    reply:
      status: 422
      headers: {content-type: application/json;charset=utf-8}
      body: {message: '[Title]: Required', url: 'http://127.0.0.1:18101/api/swagger'}
      evidence: [02-api.har.gz#146]
  effects:
  - do: create
    type: issue
    set:
      repository:
        rule: "{found.repo}"
        support: 5
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
      title:
        rule: "{body.title}"
        support: 5
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
      body:
        rule: "{body.body if has(body.body) else ''}"
        support: 5
        example: body.body='Show the direction.' -> 'Show the direction.'
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
      due_date:
        rule: "{body.due_date if has(body.due_date) else null}"
        support: 5
        example: body.due_date='2031-05-05T00:00:00Z' -> '2031-05-05T00:00:00Z'
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
      ref:
        rule: ''
        support: 19
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
      state:
        rule: "{body.state if has(body.state) else 'open'}"
        support: 17
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
      milestone:
        rule: "{find('milestone', 'id', body.milestone) if has(body.milestone) else null}"
        support: 5
        example: body.milestone=10 -> a milestone
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
      labels:
        rule: "{sort(find('label', 'id', body.labels), 'name') if has(body.labels) else []}"
        support: 5
        example: body.labels=[2, 9] -> 2 of label
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
      assignees:
        rule: "{find('user', 'login', body.assignees) if has(body.assignees) else []}"
        support: 5
        example: body.assignees=['tobiah'] -> 1 of user
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
      user:
        rule: "{caller}"
        support: 5
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
        rivals: ["{find('user', 'id', 1)}"]
      id:
        rule: "{next('issue.id')}"
        support: 19
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
      created_at:
        rule: "{now('%Y-%m-%dT%H:%M:%SZ')}"
        support: 5
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
      updated_at:
        rule: "{now('%Y-%m-%dT%H:%M:%SZ')}"
        support: 6
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
        rivals: ["{created_at}"]
      closed_at:
        rule: null
        support: 17
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
      original_author:
        rule: ''
        support: 19
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
        rivals: ["{repository.original_url}"]
      original_author_id:
        rule: 0
        support: 19
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
        rivals: ["{caller.source_id}"]
      time_estimate:
        rule: 0
        support: 19
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
      pin_order:
        rule: 0
        support: 19
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
      content-history_overview.editedHistoryCountMap:
        rule: {}
        support: 5
      number:
        rule: "{next_within('number', 'repository')}"
        support: 19
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
        rivals: ["{next('issue.number')}"]
      assets:
        rule: []
        support: 19
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
      pull_request:
        rule: null
        support: 19
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
      is_locked:
        rule: false
        support: 19
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
      content-history_overview.i18n.textEdited: {rule: edited, support: 5}
      content-history_overview.i18n.textOptions: {rule: Options, support: 5}
      content-history_overview.i18n.textDeleteFromHistory: {rule: Delete from history, support: 5}
      content-history_overview.i18n.textDeleteFromHistoryConfirm: {rule: 'Delete from history?', support: 5}
  - do: update
    type: milestone
    target: "{milestone}"
    set:
      updated_at:
        rule: "{now('%Y-%m-%dT%H:%M:%SZ')}"
        support: 3
        evidence: [02-api.har.gz#127, 02-api.har.gz#136, 02-api.har.gz#139]
  reply:
    status: 201
    headers: {content-type: application/json;charset=utf-8}
    body: "{view(this, 'written')}"
    evidence: [02-api.har.gz#127, 02-api.har.gz#133]
  example:
    path: {org: harborlight, repo: tide-tables}
    body: {title: Ebb & flow arrows, body: Show the direction., labels: [2, 9], milestone: 10}
    encoding: json
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "DELETE /api/v1/repos/{org}/{repo}/issues/{issue}"
  name: delete_issue
  kind: delete
  type: issue
  calls: 1
  evidence: [02-api.har.gz#157]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  - name: this
    type: issue
    by:
    - {number: "{path.issue}", repository: "{found.repo}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json;charset=utf-8}
      body: {errors: null, message: not found, url: 'http://127.0.0.1:18101/api/swagger'}
      evidence: [02-api.har.gz#158, 02-api.har.gz#161]
  effects:
  - {do: delete, type: issue}
  reply: {status: 204, evidence: [02-api.har.gz#157]}
  reply_first: true
  example:
    path: {org: harborlight, repo: tide-tables, issue: '14'}
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "GET /api/v1/repos/{org}/{repo}/issues/{issue}"
  name: get_issue
  kind: read
  type: issue
  calls: 15
  evidence: [02-api.har.gz#43, 02-api.har.gz#44, 02-api.har.gz#45]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  - name: this
    type: issue
    by:
    - {number: "{path.issue}", repository: "{found.repo}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json;charset=utf-8}
      body: {errors: null, message: not found, url: 'http://127.0.0.1:18101/api/swagger'}
      evidence: [02-api.har.gz#158, 02-api.har.gz#161]
  reply:
    status: 200
    headers: {content-type: application/json;charset=utf-8}
    body: "{view(this, 'item')}"
    evidence: [02-api.har.gz#43, 02-api.har.gz#44]
  example:
    path: {org: harborlight, repo: tide-tables, issue: '1'}
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "PATCH /api/v1/repos/{org}/{repo}/issues/{issue}"
  name: update_issue
  kind: update
  type: issue
  calls: 3
  evidence: [02-api.har.gz#147, 02-api.har.gz#149, 02-api.har.gz#152]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  - name: this
    type: issue
    by:
    - {number: "{path.issue}", repository: "{found.repo}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json;charset=utf-8}
      body: {errors: null, message: not found, url: 'http://127.0.0.1:18101/api/swagger'}
      evidence: [02-api.har.gz#158, 02-api.har.gz#161]
  inputs:
    body.number: {kinds: [number], assumed: true}
    body.title: {kinds: [string], within: [1, 3400]}
    body.body: {kinds: [string], within: [0, 3300]}
    body.milestone: {kinds: ['null', number]}
    body.state: {kinds: [string], within: [0, 600]}
    body.due_date: {kinds: ['null', string], within: [0, 2000]}
    body.labels: {kinds: [array]}
    body.assignees: {kinds: [array]}
  guards:
  - name: number is taken
    when: "{body.number and holder('issue', 'number', body.number, 'repository', repository)}"
    withheld: no recorded call shows whether the application answers that number is taken
    suspected: true
  - name: state is in the wrong state
    when: "{body.state and body.state != state and [state, body.state] not in [['open', 'closed']]}"
    withheld: no recorded call shows whether the application answers that state is in the wrong state
    suspected: true
  effects:
  - do: update
    type: issue
    set:
      number: {rule: "{body.number if has(body.number) else old.number}"}
      assignees:
        rule: "{find('user', 'login', body.assignees) if has(body.assignees) else old.assignees}"
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
      labels:
        rule: "{sort(find('label', 'id', body.labels), 'name') if has(body.labels) else old.labels}"
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
      due_date:
        rule: "{body.due_date if has(body.due_date) else old.due_date}"
        evidence: [02-api.har.gz#127, 02-api.har.gz#133, 02-api.har.gz#136, 02-api.har.gz#139]
      state:
        rule: "{body.state if has(body.state) else old.state}"
        support: 3
        example: body.state=absent, old.state='open' -> 'open'
        evidence: [02-api.har.gz#147, 02-api.har.gz#149, 02-api.har.gz#152]
      body:
        rule: "{body.body if has(body.body) else old.body}"
        support: 3
        example: body.body='It has a harbour.', old.body='' -> 'It has a harbour.'
        evidence: [02-api.har.gz#147, 02-api.har.gz#149, 02-api.har.gz#152]
      title:
        rule: "{body.title if has(body.title) else old.title}"
        support: 3
        example: body.title="Île d'Aubrac is missing", old.title="Île d'Aubrac isn't LISTED" -> "Île d'Aubrac is missing"
        evidence: [02-api.har.gz#147, 02-api.har.gz#149, 02-api.har.gz#152]
      milestone:
        rule: "{find('milestone', 'id', body.milestone) if has(body.milestone) else old.milestone}"
        support: 3
        example: body.milestone=2, old.milestone=None -> a milestone
        evidence: [02-api.har.gz#147, 02-api.har.gz#149, 02-api.har.gz#152]
      updated_at:
        rule: "{now('%Y-%m-%dT%H:%M:%SZ')}"
        support: 6
        evidence: [02-api.har.gz#147, 02-api.har.gz#149, 02-api.har.gz#152]
        rivals: ['2026-12-25T10:24:33Z']
      closed_at:
        rule: "{old.closed_at or now('%Y-%m-%dT%H:%M:%SZ') if agreed(body.state == 'closed', state == 'closed') else old.closed_at}"
        support: 3
        example: body.state='closed', state='closed', old.closed_at=None -> '2026-12-25T10:24:33Z'
        evidence: [02-api.har.gz#147, 02-api.har.gz#149, 02-api.har.gz#152]
        rivals: ["{old.closed_at if state == 'open' else old.closed_at or now('%Y-%m-%dT%H:%M:%SZ') if state == 'closed' else unknown}", "{old.closed_at if milestone != old.milestone else milestone.updated_at}", "{unknown if has(body.body) or has(body.milestone) or this.body != old.body or milestone != old.milestone else milestone.updated_at}"]
  - do: update
    type: milestone
    target: "{milestone}"
    set:
      updated_at: {rule: "{now('%Y-%m-%dT%H:%M:%SZ')}", support: 2, evidence: [02-api.har.gz#149, 02-api.har.gz#152]}
  reply:
    status: 201
    headers: {content-type: application/json;charset=utf-8}
    body: "{view(this, 'written2')}"
    evidence: [02-api.har.gz#147, 02-api.har.gz#149]
  example:
    path: {org: harborlight, repo: tide-tables, issue: '13'}
    body: {title: Île d'Aubrac is missing}
    encoding: json
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "POST /{org}/{repo}/issues/new"
  name: create_issue_new
  kind: create
  type: issue
  calls: 3
  evidence: [01-ui.har.gz#70, 01-ui.har.gz#76, 01-ui.har.gz#82]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  inputs:
    body.title: {kinds: [string], required: true, within: [1, 3400]}
    body.content: {kinds: [string], within: [0, 3300]}
    body.ref: {kinds: [string], within: [0, 255]}
    body.search: {only: ['']}
    body.label_ids: {kinds: [string], within: [0, 255]}
    body.milestone_id: {kinds: ['null', string]}
    body.project_id: {only: ['0']}
    body.assignee_ids: {kinds: [string], within: [0, 255]}
    body.redirect_after_creation: {only: ['']}
  effects:
  - do: create
    type: issue
    set:
      repository: {rule: "{found.repo}", support: 3, evidence: [01-ui.har.gz#70, 01-ui.har.gz#76, 01-ui.har.gz#82]}
      ref:
        rule: "{body.ref if has(body.ref) else ''}"
        support: 2
        example: body.ref='' -> ''
        evidence: [01-ui.har.gz#76, 01-ui.har.gz#82]
        rivals: ['']
      title: {rule: "{body.title}", support: 2, evidence: [01-ui.har.gz#76, 01-ui.har.gz#82]}
      due_date: {rule: null, support: 18, evidence: [01-ui.har.gz#76, 01-ui.har.gz#82]}
      state: {rule: open, support: 17, evidence: [01-ui.har.gz#76, 01-ui.har.gz#82]}
      body:
        rule: "{body.content if has(body.content) else ''}"
        support: 2
        example: body.content='Vu à Kelder.' -> 'Vu à Kelder.'
        evidence: [01-ui.har.gz#76, 01-ui.har.gz#82]
      labels:
        rule: "{sort(find('label', 'id', split(body.label_ids, ',')), 'name') if has(body.label_ids) else []}"
        support: 2
        example: body.label_ids='' -> []
        evidence: [01-ui.har.gz#76, 01-ui.har.gz#82]
        rivals: ["{[]}"]
      milestone:
        rule: "{find('milestone', 'id', body.milestone_id) if has(body.milestone_id) else null}"
        support: 2
        example: body.milestone_id='0' -> None
        evidence: [01-ui.har.gz#76, 01-ui.har.gz#82]
        rivals: ["{null}"]
      assignees:
        rule: "{find('user', 'id', split(body.assignee_ids, ',')) if has(body.assignee_ids) else []}"
        support: 2
        example: body.assignee_ids='' -> []
        evidence: [01-ui.har.gz#76, 01-ui.har.gz#82]
        rivals: ["{[]}"]
      user:
        rule: "{caller}"
        support: 2
        evidence: [01-ui.har.gz#76, 01-ui.har.gz#82]
        rivals: ["{find('user', 'id', 1)}"]
      id:
        rule: "{next('issue.id')}"
        support: 19
        evidence: [01-ui.har.gz#70, 01-ui.har.gz#76, 01-ui.har.gz#82]
      created_at: {rule: "{now('%Y-%m-%dT%H:%M:%SZ')}", support: 7, evidence: [01-ui.har.gz#76, 01-ui.har.gz#82]}
      updated_at: {rule: "{now('%Y-%m-%dT%H:%M:%SZ')}", support: 6}
      closed_at: {rule: null, support: 17, evidence: [01-ui.har.gz#76, 01-ui.har.gz#82]}
      original_author: {rule: '', support: 19, evidence: [01-ui.har.gz#76, 01-ui.har.gz#82]}
      original_author_id:
        rule: 0
        support: 19
        evidence: [01-ui.har.gz#76, 01-ui.har.gz#82]
        rivals: ["{caller.source_id}"]
      time_estimate: {rule: 0, support: 19, evidence: [01-ui.har.gz#76, 01-ui.har.gz#82]}
      pin_order: {rule: 0, support: 19, evidence: [01-ui.har.gz#76, 01-ui.har.gz#82]}
      content-history_overview.editedHistoryCountMap:
        rule: {}
        support: 5
        evidence: [01-ui.har.gz#70, 01-ui.har.gz#76, 01-ui.har.gz#82]
      number:
        rule: "{next_within('number', 'repository')}"
        support: 19
        evidence: [01-ui.har.gz#70, 01-ui.har.gz#76, 01-ui.har.gz#82]
        rivals: ["{next('issue.number')}"]
      assets: {rule: [], support: 19, evidence: [01-ui.har.gz#76, 01-ui.har.gz#82]}
      pull_request: {rule: null, support: 19, evidence: [01-ui.har.gz#76, 01-ui.har.gz#82]}
      is_locked: {rule: false, support: 19, evidence: [01-ui.har.gz#76, 01-ui.har.gz#82]}
      content-history_overview.i18n.textEdited: {rule: edited, support: 5, evidence: [01-ui.har.gz#70, 01-ui.har.gz#76, 01-ui.har.gz#82]}
      content-history_overview.i18n.textOptions: {rule: Options, support: 5, evidence: [01-ui.har.gz#70, 01-ui.har.gz#76, 01-ui.har.gz#82]}
      content-history_overview.i18n.textDeleteFromHistory:
        rule: Delete from history
        support: 5
        evidence: [01-ui.har.gz#70, 01-ui.har.gz#76, 01-ui.har.gz#82]
      content-history_overview.i18n.textDeleteFromHistoryConfirm:
        rule: Delete from history?
        support: 5
        evidence: [01-ui.har.gz#70, 01-ui.har.gz#76, 01-ui.har.gz#82]
  - do: update
    type: milestone
    target: "{milestone}"
    set:
      updated_at:
        rule: "{now('%Y-%m-%dT%H:%M:%SZ')}"
        support: 3
        evidence: [02-api.har.gz#127, 02-api.har.gz#136, 02-api.har.gz#139]
  reply:
    status: 200
    headers: {content-type: application/json;charset=utf-8}
    body: {redirect: "{repository.link_in_row}/issues/{number}"}
    evidence: [01-ui.har.gz#70, 01-ui.har.gz#76]
  example:
    path: {org: harborlight, repo: tide-tables}
    body:
      _csrf: redacted000005xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
      title: Show sunrise times
      content: Next to each day.
      ref: ''
      search: ''
      label_ids: ''
      milestone_id: '0'
      project_id: '0'
      assignee_ids: ''
      redirect_after_creation: ''
    encoding: multipart
- route: "GET /{org}/{repo}/issues/{issue}/content-history/overview"
  name: get_overview_of_issue
  kind: read
  type: issue
  calls: 7
  evidence: [01-ui.har.gz#48, 01-ui.har.gz#50, 01-ui.har.gz#73]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  - name: this
    type: issue
    by:
    - {number: "{path.issue}", repository: "{found.repo}"}
    form: '[0-9]+'
  reply:
    status: 200
    headers: {content-type: application/json;charset=utf-8}
    body:
      editedHistoryCountMap: "{this['content-history_overview'].editedHistoryCountMap}"
      i18n:
        textDeleteFromHistory: "{this['content-history_overview'].i18n.textDeleteFromHistory}"
        textDeleteFromHistoryConfirm: "{this['content-history_overview'].i18n.textDeleteFromHistoryConfirm}"
        textEdited: "{this['content-history_overview'].i18n.textEdited}"
        textOptions: "{this['content-history_overview'].i18n.textOptions}"
    evidence: [01-ui.har.gz#48, 01-ui.har.gz#50]
  example:
    path: {org: harborlight, repo: tide-tables, issue: '1'}
- route: "POST /{org}/{repo}/issues/{issue}/title"
  name: title_issue
  kind: update
  type: issue
  calls: 1
  evidence: [01-ui.har.gz#88]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  - name: this
    type: issue
    by:
    - {number: "{path.issue}", repository: "{found.repo}"}
    form: '[0-9]+'
  inputs:
    body.title: {kinds: [string], within: [1, 3400]}
  effects:
  - do: update
    type: issue
    set:
      title:
        rule: "{body.title if has(body.title) else old.title}"
        support: 1
        example: body.title='Show sunrise and sunset times', old.title=unknown -> 'Show sunrise and sunset times'
        evidence: [01-ui.har.gz#88]
      updated_at: {rule: "{now('%Y-%m-%dT%H:%M:%SZ')}", support: 6, evidence: [01-ui.har.gz#88]}
  reply:
    status: 200
    headers: {content-type: application/json;charset=utf-8}
    body: "{unknown}"
    evidence: [01-ui.har.gz#88]
  example:
    path: {org: harborlight, repo: tide-tables, issue: '9'}
    body: {title: Show sunrise and sunset times}
    encoding: form
- route: "GET /api/v1/repos/{org}/{repo}/labels"
  name: list_label
  kind: list
  type: label
  calls: 9
  evidence: [02-api.har.gz#25, 02-api.har.gz#31, 02-api.har.gz#80]
  find:
  - name: org
    type: org
    by:
    - {name: "{path.org}"}
    missing:
      status: 500
      headers: {content-type: application/json;charset=utf-8}
      body:
        message: "org does not exist [id: 0, repo_id: 1, index: {path.org}]"
        url: http://127.0.0.1:18101/api/swagger
      evidence: [02-api.har.gz#189]
  - name: repo
    type: repo
    by:
    - {name: "{path.repo}", owner: "{found.org}"}
    missing:
      status: 500
      headers: {content-type: application/json;charset=utf-8}
      body:
        message: "repo does not exist [id: 0, repo_id: 1, index: {path.repo}]"
        url: http://127.0.0.1:18101/api/swagger
      evidence: [02-api.har.gz#189]
  listing:
    within: {repo: "{found.repo}"}
    parameters:
      query.limit: {role: size, evidence: [02-api.har.gz#101]}
      query.page: {role: page, evidence: [02-api.har.gz#101]}
      query.sort: {role: sort, evidence: [02-api.har.gz#16]}
      query.order: {role: direction, default: asc, evidence: [02-api.har.gz#16]}
    order: [name]
    ties: ['#', ~#]
    collations: [bytes]
    longest: 15
  reply:
    status: 200
    headers: {content-type: application/json;charset=utf-8, x-total-count: "{page.total}"}
    body: "{view(page.rows, 'item')}"
    evidence: [02-api.har.gz#25, 02-api.har.gz#31]
  example:
    path: {org: harborlight, repo: tide-tables}
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "POST /api/v1/repos/{org}/{repo}/labels"
  name: create_label
  kind: create
  type: label
  calls: 4
  evidence: [02-api.har.gz#78, 02-api.har.gz#81, 02-api.har.gz#84]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  inputs:
    body.name: {kinds: [string], required: true, within: [1, 1100]}
    body.color: {kinds: [string], required: true, within: [1, 700], form: "#?(?:[0-9a-fA-F]{3}){1,2}"}
    body.description: {kinds: [string], within: [0, 2000]}
    body.exclusive: {kinds: [boolean]}
  guards:
  - name: body.name is required
    when: "{not has(body.name)}"
    reply:
      status: 422
      headers: {content-type: application/json;charset=utf-8}
      body: {message: '[Name]: Required', url: 'http://127.0.0.1:18101/api/swagger'}
      evidence: [02-api.har.gz#90]
  - name: body.color is malformed
    when: "{kind(body.color) == 'string' and body.color and not fits(body.color, '#?(?:[0-9a-fA-F]{3}){1,2}')}"
    reply:
      status: 422
      headers: {content-type: application/json;charset=utf-8}
      body: {message: "invalid color: {body.color}", url: 'http://127.0.0.1:18101/api/swagger'}
      evidence: [02-api.har.gz#91]
  effects:
  - do: create
    type: label
    set:
      repo:
        rule: "{found.repo}"
        support: 4
        evidence: [02-api.har.gz#78, 02-api.har.gz#81, 02-api.har.gz#84, 02-api.har.gz#87]
      color:
        rule: "{text(body.color, 'strip-leading(hash) lower; unseen=padding')}"
        support: 4
        example: body.color='#00AAbb' -> '00aabb'
        evidence: [02-api.har.gz#78, 02-api.har.gz#81, 02-api.har.gz#84, 02-api.har.gz#87]
      name:
        rule: "{body.name}"
        support: 4
        evidence: [02-api.har.gz#78, 02-api.har.gz#81, 02-api.har.gz#84, 02-api.har.gz#87]
      description:
        rule: "{body.description if has(body.description) else ''}"
        support: 4
        example: body.description="The other one's twin" -> "The other one's twin"
        evidence: [02-api.har.gz#78, 02-api.har.gz#81, 02-api.har.gz#84, 02-api.har.gz#87]
      exclusive:
        rule: "{body.exclusive if has(body.exclusive) else false}"
        support: 4
        example: body.exclusive=True -> True
        evidence: [02-api.har.gz#78, 02-api.har.gz#81, 02-api.har.gz#84, 02-api.har.gz#87]
      id:
        rule: "{next('label.id')}"
        support: 12
        evidence: [02-api.har.gz#78, 02-api.har.gz#81, 02-api.har.gz#84, 02-api.har.gz#87]
      is_archived:
        rule: false
        support: 12
        evidence: [02-api.har.gz#78, 02-api.har.gz#81, 02-api.har.gz#84, 02-api.har.gz#87]
        rivals: ["{repo.archived}"]
  reply:
    status: 201
    headers: {content-type: application/json;charset=utf-8}
    body: "{view(this, 'item')}"
    evidence: [02-api.har.gz#78, 02-api.har.gz#81]
  example:
    path: {org: harborlight, repo: tide-tables}
    body: {name: UX & Design, color: '#00AAbb', description: How it looks}
    encoding: json
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "DELETE /api/v1/repos/{org}/{repo}/labels/{label}"
  name: delete_label
  kind: delete
  type: label
  calls: 1
  evidence: [02-api.har.gz#97]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  - name: this
    type: label
    by:
    - {id: "{path.label}", repo: "{found.repo}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json;charset=utf-8}
      body: {errors: null, message: not found, url: 'http://127.0.0.1:18101/api/swagger'}
      evidence: [02-api.har.gz#98, 02-api.har.gz#100]
  effects:
  - {do: delete, type: label}
  reply: {status: 204, evidence: [02-api.har.gz#97]}
  reply_first: true
  example:
    path: {org: harborlight, repo: tide-tables, label: '11'}
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "GET /api/v1/repos/{org}/{repo}/labels/{label}"
  name: get_label
  kind: read
  type: label
  calls: 8
  evidence: [02-api.har.gz#37, 02-api.har.gz#38, 02-api.har.gz#79]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  - name: this
    type: label
    by:
    - {id: "{path.label}", repo: "{found.repo}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json;charset=utf-8}
      body: {errors: null, message: not found, url: 'http://127.0.0.1:18101/api/swagger'}
      evidence: [02-api.har.gz#98, 02-api.har.gz#100]
  reply:
    status: 200
    headers: {content-type: application/json;charset=utf-8}
    body: "{view(this, 'item')}"
    evidence: [02-api.har.gz#37, 02-api.har.gz#38]
  example:
    path: {org: harborlight, repo: tide-tables, label: '1'}
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "PATCH /api/v1/repos/{org}/{repo}/labels/{label}"
  name: update_label
  kind: update
  type: label
  calls: 2
  evidence: [02-api.har.gz#92, 02-api.har.gz#95]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  - name: this
    type: label
    by:
    - {id: "{path.label}", repo: "{found.repo}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json;charset=utf-8}
      body: {errors: null, message: not found, url: 'http://127.0.0.1:18101/api/swagger'}
      evidence: [02-api.har.gz#98, 02-api.har.gz#100]
  inputs:
    body.name: {kinds: [string], within: [1, 1100]}
    body.color: {kinds: [string], within: [0, 700]}
    body.description: {kinds: [string], within: [0, 2000]}
    body.exclusive: {kinds: [boolean]}
  guards:
  - name: body.color is malformed
    when: "{kind(body.color) == 'string' and body.color and not fits(body.color, '#?(?:[0-9a-fA-F]{3}){1,2}')}"
    withheld: another call is refused when body.color is malformed, and no recorded one of this kind tried it
    suspected: true
  effects:
  - do: update
    type: label
    set:
      exclusive:
        rule: "{body.exclusive if has(body.exclusive) else old.exclusive}"
        evidence: [02-api.har.gz#78, 02-api.har.gz#81, 02-api.har.gz#84, 02-api.har.gz#87]
      color:
        rule: "{text(body.color, 'strip-leading(hash) lower; unseen=padding') if has(body.color) else old.color}"
        support: 2
        example: body.color=absent, old.color='d93f0b' -> 'd93f0b'
        evidence: [02-api.har.gz#92, 02-api.har.gz#95]
      name:
        rule: "{body.name if has(body.name) else old.name}"
        support: 2
        example: body.name=absent, old.name='UX & Design' -> 'UX & Design'
        evidence: [02-api.har.gz#92, 02-api.har.gz#95]
      description:
        rule: "{body.description if has(body.description) else old.description}"
        support: 2
        example: body.description='How it feels', old.description='How it looks' -> 'How it feels'
        evidence: [02-api.har.gz#92, 02-api.har.gz#95]
  reply:
    status: 200
    headers: {content-type: application/json;charset=utf-8}
    body: "{view(this, 'item')}"
    evidence: [02-api.har.gz#92, 02-api.har.gz#95]
  example:
    path: {org: harborlight, repo: tide-tables, label: '10'}
    body: {name: Safety}
    encoding: json
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "GET /api/v1/repos/{org}/{repo}/milestones"
  name: list_milestone
  kind: list
  type: milestone
  calls: 14
  evidence: [02-api.har.gz#26, 02-api.har.gz#27, 02-api.har.gz#32]
  find:
  - name: org
    type: org
    by:
    - {name: "{path.org}"}
    missing:
      status: 500
      headers: {content-type: application/json;charset=utf-8}
      body:
        message: "org does not exist [id: 0, repo_id: 1, index: {path.org}]"
        url: http://127.0.0.1:18101/api/swagger
      evidence: [02-api.har.gz#189]
  - name: repo
    type: repo
    by:
    - {name: "{path.repo}", owner: "{found.org}"}
    missing:
      status: 500
      headers: {content-type: application/json;charset=utf-8}
      body:
        message: "repo does not exist [id: 0, repo_id: 1, index: {path.repo}]"
        url: http://127.0.0.1:18101/api/swagger
      evidence: [02-api.har.gz#189]
  listing:
    within: {repo: "{found.repo}"}
    parameters:
      query.limit: {role: size, evidence: [02-api.har.gz#126]}
      query.page: {role: page, evidence: [02-api.har.gz#126]}
      query.state:
        role: filter
        rule: "{matches(state, value)}"
        values: {all: null}
        only: [closed, open, all]
        evidence: [02-api.har.gz#27, 02-api.har.gz#33]
      query.name:
        role: filter
        rule: "{agreed(mentions([title], value), mentions([title, description], value), contains(title, value))}"
        evidence: [02-api.har.gz#125]
      query.sort: {role: sort, evidence: [02-api.har.gz#16]}
      query.order: {role: direction, default: asc, evidence: [02-api.har.gz#16]}
    order: ['due_on,title']
    ties: ['#', ~#]
    collations: [bytes]
    longest: 15
  reply:
    status: 200
    headers: {content-type: application/json;charset=utf-8, x-total-count: "{page.total}"}
    body: "{view(page.rows, 'item')}"
    evidence: [02-api.har.gz#26, 02-api.har.gz#27]
  example:
    path: {org: harborlight, repo: tide-tables}
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "POST /api/v1/repos/{org}/{repo}/milestones"
  name: create_milestone
  kind: create
  type: milestone
  calls: 4
  evidence: [02-api.har.gz#102, 02-api.har.gz#105, 02-api.har.gz#108]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  inputs:
    body.title: {kinds: [string], required: true, within: [1, 2800]}
    body.description: {kinds: [string], within: [0, 2000]}
    body.due_on: {kinds: ['null', string], within: [0, 2000], form: "\\d{4}-\\d\\d-\\d\\d.*"}
    body.state: {kinds: [string], within: [0, 600]}
  effects:
  - do: create
    type: milestone
    set:
      repo:
        rule: "{found.repo}"
        support: 4
        evidence: [02-api.har.gz#102, 02-api.har.gz#105, 02-api.har.gz#108, 02-api.har.gz#111]
      title:
        rule: "{body.title}"
        support: 4
        evidence: [02-api.har.gz#102, 02-api.har.gz#105, 02-api.har.gz#108, 02-api.har.gz#111]
      description:
        rule: "{body.description if has(body.description) else ''}"
        support: 4
        example: body.description='Everything drawn' -> 'Everything drawn'
        evidence: [02-api.har.gz#102, 02-api.har.gz#105, 02-api.har.gz#108, 02-api.har.gz#111]
      state:
        rule: "{body.state if has(body.state) else 'open'}"
        support: 4
        example: body.state=absent -> 'open'
        evidence: [02-api.har.gz#102, 02-api.har.gz#105, 02-api.har.gz#108, 02-api.har.gz#111]
      due_on:
        rule: "{body.due_on if has(body.due_on) else null}"
        support: 4
        example: body.due_on='2032-02-01T12:00:00Z' -> '2032-02-01T12:00:00Z'
        evidence: [02-api.har.gz#102, 02-api.har.gz#105, 02-api.har.gz#108, 02-api.har.gz#111]
      id:
        rule: "{next('milestone.id')}"
        support: 12
        evidence: [02-api.har.gz#102, 02-api.har.gz#105, 02-api.har.gz#108, 02-api.har.gz#111]
      created_at:
        rule: "{now('%Y-%m-%dT%H:%M:%SZ')}"
        support: 4
        evidence: [02-api.har.gz#102, 02-api.har.gz#105, 02-api.har.gz#108, 02-api.har.gz#111]
      updated_at:
        rule: "{now('%Y-%m-%dT%H:%M:%SZ')}"
        support: 6
        evidence: [02-api.har.gz#102, 02-api.har.gz#105, 02-api.har.gz#108, 02-api.har.gz#111]
        rivals: ["{created_at}"]
      closed_at:
        rule: "{now('%Y-%m-%dT%H:%M:%SZ') if state == 'closed' else null}"
        support: 11
        example: state='closed' -> '2026-12-25T10:24:26Z'
        evidence: [02-api.har.gz#102, 02-api.har.gz#105, 02-api.har.gz#108, 02-api.har.gz#111]
        rivals: ["{null if state == 'open' else now('%Y-%m-%dT%H:%M:%SZ') if state == 'closed' else unknown}", "{unknown if has(body.state) or body.state == 'closed' or state != 'open' or state == 'closed' else null}"]
  reply:
    status: 201
    headers: {content-type: application/json;charset=utf-8}
    body: "{view(this, 'item')}"
    evidence: [02-api.har.gz#102, 02-api.har.gz#105]
  example:
    path: {org: harborlight, repo: tide-tables}
    body: {title: Maps & Moorings, description: Everything drawn, due_on: '2032-02-01T12:00:00Z'}
    encoding: json
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "DELETE /api/v1/repos/{org}/{repo}/milestones/{milestone}"
  name: delete_milestone_repo
  kind: delete
  type: milestone
  calls: 1
  evidence: [02-api.har.gz#120]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  - name: this
    type: milestone
    by:
    - {id: "{path.milestone}", repo: "{found.repo}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json;charset=utf-8}
      body: {errors: null, message: not found, url: 'http://127.0.0.1:18101/api/swagger'}
      evidence: [02-api.har.gz#121, 02-api.har.gz#123]
  effects:
  - {do: delete, type: milestone}
  reply: {status: 204, evidence: [02-api.har.gz#120]}
  reply_first: true
  example:
    path: {org: harborlight, repo: tide-tables, milestone: '12'}
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "GET /api/v1/repos/{org}/{repo}/milestones/{milestone}"
  name: get_milestone
  kind: read
  type: milestone
  calls: 15
  evidence: [02-api.har.gz#39, 02-api.har.gz#40, 02-api.har.gz#41]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  - name: this
    type: milestone
    by:
    - {id: "{path.milestone}", repo: "{found.repo}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json;charset=utf-8}
      body: {errors: null, message: not found, url: 'http://127.0.0.1:18101/api/swagger'}
      evidence: [02-api.har.gz#121, 02-api.har.gz#123]
  reply:
    status: 200
    headers: {content-type: application/json;charset=utf-8}
    body: "{view(this, 'item')}"
    evidence: [02-api.har.gz#39, 02-api.har.gz#40]
  example:
    path: {org: harborlight, repo: tide-tables, milestone: '1'}
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "PATCH /api/v1/repos/{org}/{repo}/milestones/{milestone}"
  name: update_milestone
  kind: update
  type: milestone
  calls: 2
  evidence: [02-api.har.gz#114, 02-api.har.gz#117]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  - name: this
    type: milestone
    by:
    - {id: "{path.milestone}", repo: "{found.repo}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json;charset=utf-8}
      body: {errors: null, message: not found, url: 'http://127.0.0.1:18101/api/swagger'}
      evidence: [02-api.har.gz#121, 02-api.har.gz#123]
  inputs:
    body.title: {kinds: [string], within: [1, 2800]}
    body.state: {kinds: [string], within: [0, 600]}
    body.description: {kinds: [string], within: [0, 2000]}
    body.due_on: {kinds: ['null', string], within: [0, 2000], form: "\\d{4}-\\d\\d-\\d\\d.*"}
  guards:
  - name: state is in the wrong state
    when: "{body.state and body.state != state and [state, body.state] not in [['open', 'closed']]}"
    withheld: no recorded call shows whether the application answers that state is in the wrong state
    suspected: true
  effects:
  - do: update
    type: milestone
    set:
      state:
        rule: "{body.state if has(body.state) else old.state}"
        support: 2
        example: body.state=absent, old.state='open' -> 'open'
        evidence: [02-api.har.gz#114, 02-api.har.gz#117]
      description:
        rule: "{body.description if has(body.description) else old.description}"
        support: 2
        example: body.description=absent, old.description='Everything drawn' -> 'Everything drawn'
        evidence: [02-api.har.gz#114, 02-api.har.gz#117]
      title:
        rule: "{body.title if has(body.title) else old.title}"
        support: 2
        example: body.title='Maps & Berths', old.title='Maps & Moorings' -> 'Maps & Berths'
        evidence: [02-api.har.gz#114, 02-api.har.gz#117]
      due_on:
        rule: "{body.due_on if has(body.due_on) else null}"
        support: 9
        evidence: [02-api.har.gz#114, 02-api.har.gz#117]
      updated_at:
        rule: "{now('%Y-%m-%dT%H:%M:%SZ')}"
        support: 6
        evidence: [02-api.har.gz#114, 02-api.har.gz#117]
        rivals: ['2026-12-25T10:24:27Z']
      closed_at:
        rule: "{now('%Y-%m-%dT%H:%M:%SZ') if state == 'closed' else null}"
        support: 11
        example: state='closed' -> '2026-12-25T10:24:27Z'
        evidence: [02-api.har.gz#114, 02-api.har.gz#117]
  reply:
    status: 200
    headers: {content-type: application/json;charset=utf-8}
    body: "{view(this, 'item')}"
    evidence: [02-api.har.gz#114, 02-api.har.gz#117]
  example:
    path: {org: harborlight, repo: tide-tables, milestone: '10'}
    body: {title: Maps & Berths}
    encoding: json
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "POST /{org}/{repo}/milestones/delete"
  name: delete_milestone
  kind: delete
  type: milestone
  calls: 1
  evidence: [01-ui.har.gz#65]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  - {name: this, type: milestone, by: [{id: "{query.id}", repo: "{found.repo}"}], form: '[0-9]+'}
  inputs:
    query.id: {kinds: [string], required: true}
  effects:
  - {do: delete, type: milestone}
  reply:
    status: 200
    headers: {content-type: application/json;charset=utf-8}
    body: {redirect: "{repo.link_in_row}/milestones"}
    message: {template: delete_milestone_message}
    evidence: [01-ui.har.gz#65]
  reply_first: true
  example:
    path: {org: harborlight, repo: tide-tables}
    query: {id: '8'}
  headers: {withheld: [set-cookie]}
- route: "POST /{org}/{repo}/milestones/new"
  name: create_milestone_new
  kind: create
  type: milestone
  calls: 3
  evidence: [01-ui.har.gz#54, 01-ui.har.gz#57, 01-ui.har.gz#60]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  inputs:
    body.title: {kinds: [string], required: true, within: [1, 2800]}
    body.deadline: {kinds: [string], within: [0, 1000]}
    body.content: {kinds: [string], within: [0, 2000]}
  effects:
  - do: create
    type: milestone
    set:
      repo: {rule: "{found.repo}", support: 3, evidence: [01-ui.har.gz#54, 01-ui.har.gz#57, 01-ui.har.gz#60]}
      title: {rule: "{body.title}", support: 1, evidence: [01-ui.har.gz#60]}
      state: {rule: open, support: 10, evidence: [01-ui.har.gz#60]}
      description:
        rule: "{body.content if has(body.content) else ''}"
        support: 1
        example: body.content='Côte ouest' -> 'Côte ouest'
        evidence: [01-ui.har.gz#60]
      due_on:
        rule: "{time(body.deadline, '%Y-%m-%dT%H:%M:%SZ; at=23:59:59 from=date') if body.deadline else null}"
        support: 9
        evidence: [01-ui.har.gz#60]
      id:
        rule: "{next('milestone.id')}"
        support: 13
        evidence: [01-ui.har.gz#54, 01-ui.har.gz#57, 01-ui.har.gz#60]
      created_at: {rule: "{now('%Y-%m-%dT%H:%M:%SZ')}", support: 5, evidence: [01-ui.har.gz#60]}
      updated_at: {rule: "{now('%Y-%m-%dT%H:%M:%SZ')}", support: 6}
      closed_at:
        rule: "{now('%Y-%m-%dT%H:%M:%SZ') if state == 'closed' else null}"
        support: 11
        example: state='open' -> None
        evidence: [01-ui.har.gz#60]
        rivals: ["{null}"]
  reply:
    status: 303
    headers: {location: "{repo.link_in_row}/milestones"}
    message:
      template: create_milestone_new_message
      slots:
        positive:
          rule: "{agreed(title, body.title or '')}"
          support: 3
          evidence: [01-ui.har.gz#54, 01-ui.har.gz#57, 01-ui.har.gz#60]
    evidence: [01-ui.har.gz#54, 01-ui.har.gz#57]
  example:
    path: {org: harborlight, repo: tide-tables}
    body:
      _csrf: redacted000005xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
      title: Winter release
      deadline: '2031-12-01'
      content: Ice warnings
    encoding: form
  headers: {withheld: [set-cookie]}
- route: "POST /{org}/{repo}/milestones/{milestone}/edit"
  name: update_milestone_edit
  kind: update
  type: milestone
  calls: 1
  evidence: [01-ui.har.gz#63]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  - name: this
    type: milestone
    by:
    - {id: "{path.milestone}", repo: "{found.repo}"}
    form: '[0-9]+'
  inputs:
    body.title: {kinds: [string], within: [1, 2800]}
    body.deadline: {kinds: [string], within: [0, 1000]}
    body.content: {kinds: [string], within: [0, 2000]}
  effects:
  - do: update
    type: milestone
    set:
      title:
        rule: "{body.title if has(body.title) else old.title}"
        support: 1
        example: body.title='Midwinter release', old.title=unknown -> 'Midwinter release'
        evidence: [01-ui.har.gz#63]
      description:
        rule: "{body.content if has(body.content) else old.description}"
        support: 1
        example: body.content='Ice warnings', old.description=unknown -> 'Ice warnings'
        evidence: [01-ui.har.gz#63]
      due_on:
        rule: "{time(body.deadline, '%Y-%m-%dT%H:%M:%SZ; at=23:59:59 from=date') if has(body.deadline) else old.due_on}"
        support: 1
        example: body.deadline='2031-12-01', old.due_on=unknown -> '2031-12-01T23:59:59Z'
        evidence: [01-ui.har.gz#63]
      updated_at: {rule: "{now('%Y-%m-%dT%H:%M:%SZ')}", support: 6}
      closed_at:
        rule: "{now('%Y-%m-%dT%H:%M:%SZ') if state == 'closed' else null}"
        support: 11
        example: state='open' -> None
        evidence: [01-ui.har.gz#63]
        rivals: ["{null}"]
  reply:
    status: 303
    headers: {location: "{repo.link_in_row}/milestones"}
    message:
      template: update_milestone_edit_message
      slots:
        positive: {rule: "{agreed(title, body.title or '')}", support: 1, evidence: [01-ui.har.gz#63]}
    evidence: [01-ui.har.gz#63]
  example:
    path: {org: harborlight, repo: tide-tables, milestone: '7'}
    body:
      _csrf: redacted000005xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
      title: Midwinter release
      deadline: '2031-12-01'
      content: Ice warnings
    encoding: form
  headers: {withheld: [set-cookie]}
- route: GET /api/v1/orgs
  name: list_org
  kind: list
  type: org
  calls: 1
  evidence: [02-api.har.gz#12]
  listing:
    parameters:
      query.limit: {role: size, evidence: [02-api.har.gz#16]}
      query.page: {role: page, evidence: [02-api.har.gz#15, 02-api.har.gz#16]}
      query.sort: {role: sort, evidence: [02-api.har.gz#16]}
      query.order: {role: direction, default: asc, evidence: [02-api.har.gz#16]}
    order: [name, username]
    ties: ['#', ~#]
    collations: [bytes]
    longest: 15
  reply:
    status: 200
    headers:
      content-type: application/json;charset=utf-8
      x-total-count: "{page.total}"
      link: ["{'<' + with_query(page.url, 'page', page.next, 'sorted') + '>; rel=\"next\"' if page.more else absent}", "{'<' + with_query(page.url, 'page', plus(page.count or 1, 0), 'sorted') + '>; rel=\"last\"' if page.more else absent}", "{'<' + with_query(page.url, 'page', 1, 'sorted') + '>; rel=\"first\"' if page.offset > 0 else absent}", "{'<' + with_query(page.url, 'page', page.previous, 'sorted') + '>; rel=\"prev\"' if page.offset > 0 else absent}"]
    body: "{view(page.rows, 'item')}"
    evidence: [02-api.har.gz#12]
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "GET /api/v1/orgs/{org}"
  name: get_org
  kind: read
  type: org
  calls: 2
  evidence: [02-api.har.gz#13, 02-api.har.gz#14]
  find:
  - name: this
    type: org
    by:
    - {name: "{path.org}"}
    missing:
      status: 404
      headers: {content-type: application/json;charset=utf-8}
      body: {errors: null, message: not found, url: 'http://127.0.0.1:18101/api/swagger'}
      evidence: [02-api.har.gz#121, 02-api.har.gz#123]
  reply:
    status: 200
    headers: {content-type: application/json;charset=utf-8}
    body: "{view(this, 'item')}"
    evidence: [02-api.har.gz#13, 02-api.har.gz#14]
  example:
    path: {org: harborlight}
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "POST /api/v1/repos/{org}/{repo}/wiki/new"
  name: create_page
  kind: create
  type: page
  calls: 4
  evidence: [02-api.har.gz#191, 02-api.har.gz#194, 02-api.har.gz#197]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  inputs:
    body.title: {kinds: [string], required: true, within: [1, 1700]}
    body.content_base64: {kinds: [string], required: true, within: [1, 4000]}
    body.message: {kinds: [string], within: [0, 1500]}
  guards:
  - name: title is taken
    when: "{body.title and holder('page', 'title', body.title, 'repo', found.repo)}"
    reply:
      status: 400
      headers: {content-type: application/json;charset=utf-8}
      body:
        message: "wiki page already exists [title: {value.sub_url}.md]"
        url: http://127.0.0.1:18101/api/swagger
      evidence: [02-api.har.gz#203]
  effects:
  - do: create
    type: page
    set:
      repo:
        rule: "{found.repo}"
        support: 4
        evidence: [02-api.har.gz#191, 02-api.har.gz#194, 02-api.har.gz#197, 02-api.har.gz#200]
      title:
        rule: "{body.title}"
        support: 4
        evidence: [02-api.har.gz#191, 02-api.har.gz#194, 02-api.har.gz#197, 02-api.har.gz#200]
      content_base64:
        rule: "{body.content_base64}"
        support: 4
        evidence: [02-api.har.gz#191, 02-api.har.gz#194, 02-api.har.gz#197, 02-api.har.gz#200]
      last_commit.author.date:
        rule: "{now('%Y-%m-%dT%H:%M:%SZ')}"
        support: 4
        evidence: [02-api.har.gz#191, 02-api.har.gz#194, 02-api.har.gz#197, 02-api.har.gz#200]
      last_commit.commiter.date:
        rule: "{agreed(last_commit.author.date, now('%Y-%m-%dT%H:%M:%SZ'))}"
        support: 4
        example: last_commit.author.date='2026-12-25T10:24:38Z' -> '2026-12-25T10:24:38Z'
        evidence: [02-api.har.gz#191, 02-api.har.gz#194, 02-api.har.gz#197, 02-api.har.gz#200]
        rivals: ["{last_commit.author.date}", "{now('%Y-%m-%dT%H:%M:%SZ')}"]
      sidebar:
        rule: ''
        support: 6
        evidence: [02-api.har.gz#191, 02-api.har.gz#194, 02-api.har.gz#197, 02-api.har.gz#200]
      footer:
        rule: ''
        support: 6
        evidence: [02-api.har.gz#191, 02-api.har.gz#194, 02-api.har.gz#197, 02-api.har.gz#200]
      commit_count:
        rule: 1
        support: 6
        evidence: [02-api.har.gz#191, 02-api.har.gz#194, 02-api.har.gz#197, 02-api.har.gz#200]
        rivals: ["{repo.id}", "{caller.id}", "{repo.watchers_count}"]
      last_commit.author.name:
        rule: "{caller.full_name}"
        support: 4
        evidence: [02-api.har.gz#191, 02-api.har.gz#194, 02-api.har.gz#197, 02-api.har.gz#200]
        rivals: [Marit Ostrander]
      last_commit.commiter.name:
        rule: "{last_commit.author.name}"
        support: 10
        evidence: [02-api.har.gz#191, 02-api.har.gz#194, 02-api.har.gz#197, 02-api.har.gz#200]
        rivals: ["{caller.full_name}", Marit Ostrander]
      last_commit.author.email:
        rule: "{caller.email}"
        support: 4
        evidence: [02-api.har.gz#191, 02-api.har.gz#194, 02-api.har.gz#197, 02-api.har.gz#200]
        rivals: [marit@example.com]
      last_commit.commiter.email:
        rule: "{last_commit.author.email}"
        support: 10
        evidence: [02-api.har.gz#191, 02-api.har.gz#194, 02-api.har.gz#197, 02-api.har.gz#200]
        rivals: ["{caller.email}", marit@example.com]
      last_commit.message:
        rule: "{text(body.message, 'final-newline') if body.message else 'Add \"' + body.title + '\"\\n'}"
        support: 4
        example: body.message='Write the rules', body.title='Harbour Rules' -> 'Write the rules\n'
        evidence: [02-api.har.gz#191, 02-api.har.gz#194, 02-api.har.gz#197, 02-api.har.gz#200]
      sub_url:
        rule: "{unique(slug(title, 'query-escape; case=keep,upper-first'), 'sub_url')}"
        support: 10
        example: title='Harbour Rules' -> 'Harbour-Rules'
        evidence: [02-api.har.gz#191, 02-api.har.gz#194, 02-api.har.gz#197, 02-api.har.gz#200]
        rivals: ["{unique(slug(body.title, 'query-escape; case=keep,upper-first'), 'sub_url')}"]
      last_commit.sha:
        rule: "{token('hex:40')}"
        support: 10
        evidence: [02-api.har.gz#191, 02-api.har.gz#194, 02-api.har.gz#197, 02-api.har.gz#200]
  reply:
    status: 201
    headers: {content-type: application/json;charset=utf-8}
    body: "{view(this, 'item')}"
    evidence: [02-api.har.gz#191, 02-api.har.gz#194]
  example:
    path: {org: harborlight, repo: tide-tables}
    body: {title: Harbour Rules, content_base64: Rml2ZSBrbm90cy4=, message: Write the rules}
    encoding: json
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "DELETE /api/v1/repos/{org}/{repo}/wiki/page/{page}"
  name: delete_page
  kind: delete
  type: page
  calls: 1
  evidence: [02-api.har.gz#210]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  - name: this
    type: page
    by:
    - {sub_url: "{path.page}", repo: "{found.repo}"}
    missing:
      status: 404
      headers: {content-type: application/json;charset=utf-8}
      body: {errors: null, message: not found, url: 'http://127.0.0.1:18101/api/swagger'}
      evidence: [02-api.har.gz#208, 02-api.har.gz#212]
  effects:
  - {do: delete, type: page}
  reply: {status: 204, evidence: [02-api.har.gz#210]}
  reply_first: true
  example:
    path: {org: harborlight, repo: tide-tables, page: Knots-&-Hitches}
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "GET /api/v1/repos/{org}/{repo}/wiki/page/{page}"
  name: get_page
  kind: read
  type: page
  calls: 8
  evidence: [02-api.har.gz#51, 02-api.har.gz#52, 02-api.har.gz#192]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  - name: this
    type: page
    by:
    - {sub_url: "{path.page}", repo: "{found.repo}"}
    missing:
      status: 404
      headers: {content-type: application/json;charset=utf-8}
      body: {errors: null, message: not found, url: 'http://127.0.0.1:18101/api/swagger'}
      evidence: [02-api.har.gz#208, 02-api.har.gz#212]
  reply:
    status: 200
    headers: {content-type: application/json;charset=utf-8}
    body: "{view(this, 'item')}"
    evidence: [02-api.har.gz#51, 02-api.har.gz#52]
  example:
    path: {org: harborlight, repo: tide-tables, page: Home}
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "PATCH /api/v1/repos/{org}/{repo}/wiki/page/{page}"
  name: update_page
  kind: update
  type: page
  calls: 2
  evidence: [02-api.har.gz#204, 02-api.har.gz#206]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - {name: repo, type: repo, by: [{name: "{path.repo}", owner: "{found.org}"}]}
  - name: this
    type: page
    by:
    - {sub_url: "{path.page}", repo: "{found.repo}"}
    missing:
      status: 404
      headers: {content-type: application/json;charset=utf-8}
      body: {errors: null, message: not found, url: 'http://127.0.0.1:18101/api/swagger'}
      evidence: [02-api.har.gz#208, 02-api.har.gz#212]
  inputs:
    body.title: {kinds: [string], within: [1, 1700]}
    body.content_base64: {kinds: [string], within: [0, 4000]}
    body.message: {kinds: [string], within: [0, 900]}
  guards:
  - name: title is taken
    when: "{body.title and holder('page', 'title', body.title, 'repo', repo)}"
    withheld: no recorded call shows whether the application answers that title is taken
    suspected: true
  effects:
  - do: update
    type: page
    set:
      title:
        rule: "{body.title if has(body.title) else old.title}"
        support: 2
        example: body.title='Harbour Rules', old.title='Harbour Rules' -> 'Harbour Rules'
        evidence: [02-api.har.gz#204, 02-api.har.gz#206]
      content_base64:
        rule: "{body.content_base64 if has(body.content_base64) else old.content_base64}"
        support: 2
        example: body.content_base64='Rm91ciBrbm90cy4=', old.content_base64='Rml2ZSBrbm90cy4=' -> 'Rm91ciBrbm90cy4='
        evidence: [02-api.har.gz#204, 02-api.har.gz#206]
      last_commit.author.date: {rule: "{now('%Y-%m-%dT%H:%M:%SZ')}", support: 4, evidence: [02-api.har.gz#204, 02-api.har.gz#206]}
      last_commit.commiter.date:
        rule: "{agreed(last_commit.author.date, now('%Y-%m-%dT%H:%M:%SZ'))}"
        support: 4
        example: last_commit.author.date='2026-12-25T10:24:46Z' -> '2026-12-25T10:24:46Z'
        evidence: [02-api.har.gz#204, 02-api.har.gz#206]
        rivals: ["{last_commit.author.date}", "{now('%Y-%m-%dT%H:%M:%SZ')}"]
      commit_count:
        rule: "{plus(old.commit_count, 1) if agreed(has(body.message), title == old.title) else old.commit_count}"
        support: 2
        example: body.message='Slow down', title='Harbour Rules', old.title='Harbour Rules' -> 2
        evidence: [02-api.har.gz#204, 02-api.har.gz#206]
        rivals: ["{unknown if not has(body.message) or title != old.title else plus(old.commit_count, 1)}", "{unknown if has(body.message) or title == old.title else old.commit_count}"]
      last_commit.message:
        rule: "{text(body.message, 'final-newline') if has(body.message) else 'Update \"' + slug(title, 'query-escape; case=keep,upper-first') + '\"\\n'}"
        support: 2
        example: body.message='Slow down', title='Harbour Rules' -> 'Slow down\n'
        evidence: [02-api.har.gz#204, 02-api.har.gz#206]
      sub_url:
        rule: "{unique(slug(title, 'query-escape; case=keep,upper-first'), 'sub_url')}"
        support: 10
        example: title='Harbour Rules' -> 'Harbour-Rules'
        evidence: [02-api.har.gz#204, 02-api.har.gz#206]
      last_commit.sha: {rule: "{token('hex:40')}", support: 10, evidence: [02-api.har.gz#204, 02-api.har.gz#206]}
  reply:
    status: 200
    headers: {content-type: application/json;charset=utf-8}
    body: "{view(this, 'item')}"
    evidence: [02-api.har.gz#204, 02-api.har.gz#206]
  example:
    path: {org: harborlight, repo: tide-tables, page: Harbour-Rules}
    body: {title: Harbour Rules, content_base64: Rm91ciBrbm90cy4=, message: Slow down}
    encoding: json
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "GET /api/v1/repos/{org}/{repo}/wiki/pages"
  name: list_page
  kind: list
  type: page
  calls: 8
  evidence: [02-api.har.gz#50, 02-api.har.gz#193, 02-api.har.gz#196]
  find:
  - name: org
    type: org
    by:
    - {name: "{path.org}"}
    missing:
      status: 500
      headers: {content-type: application/json;charset=utf-8}
      body:
        message: "org does not exist [id: 0, repo_id: 1, index: {path.org}]"
        url: http://127.0.0.1:18101/api/swagger
      evidence: [02-api.har.gz#189]
  - name: repo
    type: repo
    by:
    - {name: "{path.repo}", owner: "{found.org}"}
    missing:
      status: 500
      headers: {content-type: application/json;charset=utf-8}
      body:
        message: "repo does not exist [id: 0, repo_id: 1, index: {path.repo}]"
        url: http://127.0.0.1:18101/api/swagger
      evidence: [02-api.har.gz#189]
  listing:
    within: {repo: "{found.repo}"}
    parameters:
      query.limit: {role: size, evidence: [02-api.har.gz#215]}
      query.page: {role: page, evidence: [02-api.har.gz#215]}
      query.sort: {role: sort, evidence: [02-api.har.gz#16]}
      query.order: {role: direction, default: asc, evidence: [02-api.har.gz#16]}
    order: [title]
    ties: ['#', ~#]
    collations: [bytes]
    longest: 15
  reply:
    status: 200
    headers: {content-type: application/json;charset=utf-8, x-total-count: "{page.total}"}
    body: "{view(page.rows, 'row')}"
    evidence: [02-api.har.gz#50, 02-api.har.gz#193]
  example:
    path: {org: harborlight, repo: tide-tables}
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "GET /api/v1/orgs/{org}/repos"
  name: list_repo
  kind: list
  type: repo
  calls: 10
  evidence: [02-api.har.gz#18, 02-api.har.gz#20, 02-api.har.gz#21]
  find:
  - name: org
    type: org
    by:
    - {name: "{path.org}"}
    missing:
      status: 500
      headers: {content-type: application/json;charset=utf-8}
      body:
        message: "org does not exist [id: 0, repo_id: 1, index: {path.org}]"
        url: http://127.0.0.1:18101/api/swagger
      evidence: [02-api.har.gz#189]
  listing:
    within: {owner: "{found.org}"}
    parameters:
      query.limit: {role: size, evidence: [02-api.har.gz#77]}
      query.page: {role: page, evidence: [02-api.har.gz#77]}
      query.uid: {role: ignored, only: ['1'], evidence: [02-api.har.gz#15, 02-api.har.gz#16]}
      query.team_id: {role: ignored, only: [undefined], evidence: [02-api.har.gz#15, 02-api.har.gz#16]}
      query.sort:
        role: sort
        values: {updated: [updated_at]}
        evidence: [02-api.har.gz#16]
      query.order: {role: direction, default: asc, evidence: [02-api.har.gz#16]}
      query.archived:
        role: filter
        rule: "{matches(archived, value)}"
        form: (?!(?i:all|any|none|null|me|\*)$)[^~!<>=].*
        evidence: [02-api.har.gz#16]
      query.count_only:
        role: filter
        rule: "{agreed(matches(watchers_count, value), matches(allow_fast_forward_only_merge, value))}"
        only: []
        form: (?!(?i:all|any|none|null|me|\*)$)[^~!<>=].*
        evidence: [02-api.har.gz#15]
    order: ['#']
    ties: ['#', ~#]
    collations: [bytes]
    longest: 15
  reply:
    status: 200
    headers:
      content-type: application/json;charset=utf-8
      x-total-count: "{page.total}"
      link: ["{'<' + with_query(page.url, 'page', page.next, 'sorted') + '>; rel=\"next\"' if page.more else absent}", "{'<' + with_query(page.url, 'page', plus(page.count or 1, 0), 'sorted') + '>; rel=\"last\"' if page.more else absent}", "{'<' + with_query(page.url, 'page', 1, 'sorted') + '>; rel=\"first\"' if page.offset > 0 else absent}", "{'<' + with_query(page.url, 'page', page.previous, 'sorted') + '>; rel=\"prev\"' if page.offset > 0 else absent}"]
    body: "{view(page.rows, 'row')}"
    evidence: [02-api.har.gz#18, 02-api.har.gz#20]
  example:
    path: {org: harborlight}
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "POST /api/v1/orgs/{org}/repos"
  name: create_repo
  kind: create
  type: repo
  calls: 4
  evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  inputs:
    body.name: {kinds: [string], required: true, within: [1, 1300]}
    body.description: {kinds: [string], within: [0, 3500]}
    body.private: {kinds: [boolean]}
    body.default_branch: {kinds: [string], within: [0, 500]}
    body.website: {kinds: [string], within: [0, 2600]}
  guards:
  - name: body.name has characters that are not allowed
    when: "{kind(body.name) == 'string' and body.name and not fits(body.name, '[0-9A-Z\\\\-\\\\._a-z]*')}"
    reply:
      status: 422
      headers: {content-type: application/json;charset=utf-8}
      body: {message: '[Name]: AlphaDashDot', url: 'http://127.0.0.1:18101/api/swagger'}
      evidence: [02-api.har.gz#67]
  - name: name is taken
    when: "{body.name and holder('repo', 'name', body.name, 'owner', found.org)}"
    reply:
      status: 409
      headers: {content-type: application/json;charset=utf-8}
      body: {message: The repository with the same name already exists., url: 'http://127.0.0.1:18101/api/swagger'}
      evidence: [02-api.har.gz#66]
  effects:
  - do: create
    type: repo
    set:
      owner:
        rule: "{found.org}"
        support: 4
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      name:
        rule: "{body.name}"
        support: 4
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      description:
        rule: "{body.description if has(body.description) else ''}"
        support: 4
        example: body.description="Pilots' notes & routes" -> "Pilots' notes & routes"
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      private:
        rule: "{body.private if has(body.private) else false}"
        support: 4
        example: body.private=True -> True
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      default_branch:
        rule: "{body.default_branch if has(body.default_branch) else 'main'}"
        support: 4
        example: body.default_branch=absent -> 'main'
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      website:
        rule: "{body.website if has(body.website) else ''}"
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{owner.website}", "{caller.website}"]
      id:
        rule: "{next('repo.id')}"
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      created_at:
        rule: "{now('%Y-%m-%dT%H:%M:%SZ')}"
        support: 4
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ['2026-12-25T10:24:22Z']
      updated_at:
        rule: "{now('%Y-%m-%dT%H:%M:%SZ')}"
        support: 5
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ['2026-12-25T10:24:22Z']
      archived_at:
        rule: '1970-01-01T00:00:00Z'
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      mirror_updated:
        rule: '0001-01-01T00:00:00Z'
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      created_at_in_row: {rule: '0001-01-01T00:00:00Z', support: 7}
      updated_at_in_row: {rule: '0001-01-01T00:00:00Z', support: 7}
      archived_at_in_row: {rule: '0001-01-01T00:00:00Z', support: 7}
      language:
        rule: ''
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{owner.language}", "{caller.language_in_embedded}"]
      link:
        rule: ''
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      original_url:
        rule: ''
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      avatar_url:
        rule: ''
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{original_url}"]
      mirror_interval:
        rule: ''
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      locale_latest_commit_status: {rule: '', support: 7}
      name_in_row: {rule: '', support: 7}
      description_in_row: {rule: '', support: 7}
      languages_url_in_row: {rule: '', support: 7}
      url_in_row: {rule: '', support: 7}
      ssh_url_in_row: {rule: '', support: 7}
      clone_url_in_row: {rule: '', support: 7}
      default_branch_in_row: {rule: '', support: 7}
      projects_mode_in_row: {rule: '', support: 7}
      default_merge_style_in_row: {rule: '', support: 7}
      object_format_name_in_row: {rule: '', support: 7}
      stars_count:
        rule: 0
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{open_issues_count}", "{caller.followers_count}", "{caller.following_count}"]
      forks_count:
        rule: 0
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{stars_count}", "{open_issues_count}", "{caller.followers_count}"]
      watchers_count:
        rule: 1
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{caller.id}"]
      open_pr_counter:
        rule: 0
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{open_issues_count}"]
      release_counter:
        rule: 0
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{open_pr_counter}"]
      size_in_row: {rule: 0, support: 7}
      watchers_count_in_row: {rule: 0, support: 7}
      open_issues_count_in_row: {rule: 0, support: 7}
      size:
        rule: 28
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      topics:
        rule: []
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      licenses:
        rule: []
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      projects_mode:
        rule: all
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      has_code:
        rule: true
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      has_issues:
        rule: true
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{has_code}"]
      has_wiki:
        rule: true
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{has_code}", "{has_issues}"]
      has_pull_requests:
        rule: true
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{has_code}", "{has_issues}", "{has_wiki}"]
      has_projects:
        rule: true
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{has_code}", "{has_issues}", "{has_wiki}"]
      has_releases:
        rule: true
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{has_code}", "{has_issues}", "{has_wiki}"]
      has_packages:
        rule: true
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{has_code}", "{has_issues}", "{has_wiki}"]
      allow_merge_commits:
        rule: true
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      allow_rebase:
        rule: true
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{allow_merge_commits}"]
      allow_rebase_explicit:
        rule: true
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{allow_merge_commits}", "{allow_rebase}"]
      allow_squash_merge:
        rule: true
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{allow_merge_commits}", "{allow_rebase}", "{allow_rebase_explicit}"]
      allow_fast_forward_only_merge:
        rule: true
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{allow_merge_commits}", "{allow_rebase}", "{allow_rebase_explicit}"]
      allow_rebase_update:
        rule: true
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{allow_merge_commits}", "{allow_rebase}", "{allow_rebase_explicit}"]
      object_format_name:
        rule: sha1
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      latest_commit_status: {rule: null, support: 7}
      permissions.admin:
        rule: true
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{caller.is_admin}"]
      permissions.push:
        rule: true
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      permissions.pull:
        rule: true
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{has_pull_requests}"]
      internal_tracker.enable_time_tracker:
        rule: true
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      internal_tracker.allow_only_contributors_to_track_time:
        rule: true
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{internal_tracker.enable_time_tracker}", "{allow_merge_commits}", "{allow_rebase}"]
      internal_tracker.enable_issue_dependencies:
        rule: true
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{internal_tracker.enable_time_tracker}", "{has_issues}"]
      owner_in_row: {rule: null, support: 7}
      topics_in_row: {rule: null, support: 7}
      licenses_in_row: {rule: null, support: 7}
      empty:
        rule: true
        support: 4
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      fork:
        rule: false
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      template:
        rule: false
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      mirror:
        rule: false
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      archived:
        rule: false
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      has_actions:
        rule: false
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      ignore_whitespace_conflicts:
        rule: false
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      allow_manual_merge:
        rule: false
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      autodetect_manual_merge:
        rule: false
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{allow_manual_merge}"]
      default_delete_branch_after_merge:
        rule: false
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{allow_manual_merge}", "{autodetect_manual_merge}"]
      default_merge_style:
        rule: merge
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      default_allow_maintainer_edit:
        rule: false
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
        rivals: ["{default_delete_branch_after_merge}", "{allow_manual_merge}"]
      internal:
        rule: false
        support: 11
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      has_code_in_row: {rule: false, support: 7}
      has_issues_in_row: {rule: false, support: 7}
      has_wiki_in_row: {rule: false, support: 7}
      has_pull_requests_in_row: {rule: false, support: 7}
      has_projects_in_row: {rule: false, support: 7}
      has_releases_in_row: {rule: false, support: 7}
      has_packages_in_row: {rule: false, support: 7}
      allow_merge_commits_in_row: {rule: false, support: 7}
      allow_rebase_in_row: {rule: false, support: 7}
      allow_rebase_explicit_in_row: {rule: false, support: 7}
      allow_squash_merge_in_row: {rule: false, support: 7}
      allow_fast_forward_only_merge_in_row: {rule: false, support: 7}
      allow_rebase_update_in_row: {rule: false, support: 7}
  reply:
    status: 201
    headers: {content-type: application/json;charset=utf-8}
    body: "{view(this, 'written')}"
    evidence: [02-api.har.gz#54, 02-api.har.gz#57]
  example:
    path: {org: harborlight}
    body: {name: pilot-log, description: Pilots' notes & routes}
    encoding: json
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "DELETE /api/v1/repos/{org}/{repo}"
  name: delete_repo
  kind: delete
  type: repo
  calls: 1
  evidence: [02-api.har.gz#73]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - name: this
    type: repo
    by:
    - {name: "{path.repo}", owner: "{found.org}"}
    missing:
      status: 404
      headers: {content-type: application/json;charset=utf-8}
      body: {errors: null, message: not found, url: 'http://127.0.0.1:18101/api/swagger'}
      evidence: [02-api.har.gz#74, 02-api.har.gz#76]
  effects:
  - {do: delete, type: repo}
  reply: {status: 204, evidence: [02-api.har.gz#73]}
  reply_first: true
  example:
    path: {org: harborlight, repo: Dock.Planner}
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "GET /api/v1/repos/{org}/{repo}"
  name: get_repo
  kind: read
  type: repo
  calls: 11
  evidence: [02-api.har.gz#22, 02-api.har.gz#23, 02-api.har.gz#24]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - name: this
    type: repo
    by:
    - {name: "{path.repo}", owner: "{found.org}"}
    missing:
      status: 404
      headers: {content-type: application/json;charset=utf-8}
      body: {errors: null, message: not found, url: 'http://127.0.0.1:18101/api/swagger'}
      evidence: [02-api.har.gz#74, 02-api.har.gz#76]
  reply:
    status: 200
    headers: {content-type: application/json;charset=utf-8}
    body: "{view(this, 'item')}"
    evidence: [02-api.har.gz#22, 02-api.har.gz#23]
  example:
    path: {org: harborlight, repo: tide-tables}
  headers:
    fixed: {x-content-type-options: nosniff}
- route: "PATCH /api/v1/repos/{org}/{repo}"
  name: update_repo
  kind: update
  type: repo
  calls: 2
  evidence: [02-api.har.gz#68, 02-api.har.gz#70]
  find:
  - {name: org, type: org, by: [{name: "{path.org}"}]}
  - name: this
    type: repo
    by:
    - {name: "{path.repo}", owner: "{found.org}"}
    missing:
      status: 404
      headers: {content-type: application/json;charset=utf-8}
      body: {errors: null, message: not found, url: 'http://127.0.0.1:18101/api/swagger'}
      evidence: [02-api.har.gz#74, 02-api.har.gz#76]
  inputs:
    body.description: {kinds: [string], within: [0, 3500]}
    body.website: {kinds: [string], within: [0, 2600]}
    body.name: {kinds: [string], within: [1, 1300]}
    body.private: {kinds: [boolean]}
    body.default_branch: {kinds: [string], within: [0, 500]}
  guards:
  - name: name is taken
    when: "{body.name and holder('repo', 'name', body.name, 'owner', owner)}"
    withheld: no recorded call shows whether the application answers that name is taken
    suspected: true
  - name: body.name has characters that are not allowed
    when: "{kind(body.name) == 'string' and body.name and not fits(body.name, '[0-9A-Z\\\\-\\\\._a-z]*')}"
    withheld: another call is refused when body.name has characters that are not allowed, and no recorded one of this kind tried it
    suspected: true
  effects:
  - do: update
    type: repo
    set:
      default_branch:
        rule: "{body.default_branch if has(body.default_branch) else old.default_branch}"
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      private:
        rule: "{body.private if has(body.private) else old.private}"
        evidence: [02-api.har.gz#54, 02-api.har.gz#57, 02-api.har.gz#60, 02-api.har.gz#63]
      name:
        rule: "{body.name if has(body.name) else old.name}"
        support: 2
        example: body.name=absent, old.name='pilot-log' -> 'pilot-log'
        evidence: [02-api.har.gz#68, 02-api.har.gz#70]
      website:
        rule: "{body.website if has(body.website) else old.website}"
        support: 2
        example: body.website='https://example.com/pilots', old.website='' -> 'https://example.com/pilots'
        evidence: [02-api.har.gz#68, 02-api.har.gz#70]
      description:
        rule: "{body.description if has(body.description) else old.description}"
        support: 2
        example: body.description='Routes only', old.description="Pilots' notes & routes" -> 'Routes only'
        evidence: [02-api.har.gz#68, 02-api.har.gz#70]
  reply:
    status: 200
    headers: {content-type: application/json;charset=utf-8}
    body: "{view(this, 'item')}"
    evidence: [02-api.har.gz#68, 02-api.har.gz#70]
  example:
    path: {org: harborlight, repo: pilot-log}
    body: {description: Routes only, website: 'https://example.com/pilots'}
    encoding: json
  headers:
    fixed: {x-content-type-options: nosniff}
- route: GET /repo/search
  name: list_repo_search
  kind: list
  type: repo
  calls: 2
  evidence: [02-api.har.gz#15, 02-api.har.gz#16]
  listing:
    parameters:
      query.limit: {role: size, evidence: [02-api.har.gz#16]}
      query.page: {role: page, evidence: [02-api.har.gz#15, 02-api.har.gz#16]}
      query.count_only:
        role: filter
        rule: "{agreed(matches(watchers_count, value), matches(allow_fast_forward_only_merge, value))}"
        only: []
        form: (?!(?i:all|any|none|null|me|\*)$)[^~!<>=].*
        evidence: [02-api.har.gz#15]
      query.uid: {role: ignored, only: ['1'], evidence: [02-api.har.gz#15, 02-api.har.gz#16]}
      query.team_id: {role: ignored, only: [undefined], evidence: [02-api.har.gz#15, 02-api.har.gz#16]}
      query.sort:
        role: sort
        values: {updated: [updated_at]}
        evidence: [02-api.har.gz#16]
      query.order: {role: direction, default: asc, evidence: [02-api.har.gz#16]}
      query.archived:
        role: filter
        rule: "{matches(archived, value)}"
        form: (?!(?i:all|any|none|null|me|\*)$)[^~!<>=].*
        evidence: [02-api.har.gz#16]
    order: ['#']
    ties: ['#', ~#]
    collations: [bytes]
    longest: 15
  reply:
    status: 200
    headers:
      content-type: application/json;charset=utf-8
      x-total-count: "{page.total}"
      link: ["{'<' + with_query(page.url, 'page', page.next, 'sorted') + '>; rel=\"next\"' if page.more else absent}", "{'<' + with_query(page.url, 'page', plus(page.count or 1, 0), 'sorted') + '>; rel=\"last\"' if page.more else absent}", "{'<' + with_query(page.url, 'page', 1, 'sorted') + '>; rel=\"first\"' if page.offset > 0 else absent}", "{'<' + with_query(page.url, 'page', page.previous, 'sorted') + '>; rel=\"prev\"' if page.offset > 0 else absent}"]
    body: {ok: true, data: "{view(page.rows, 'row2')}"}
    evidence: [02-api.har.gz#16]
  example:
    query: {count_only: '1', uid: '1', team_id: undefined, q: '', page: '1', mode: ''}
- route: GET /api/v1/user
  name: get_user
  kind: read
  type: user
  calls: 1
  evidence: [02-api.har.gz#7]
  find:
  - {name: this, type: user, entity: "{caller}"}
  reply:
    status: 200
    headers: {content-type: application/json;charset=utf-8}
    body: "{view(this, 'embedded2')}"
    evidence: [02-api.har.gz#7]
  headers:
    fixed: {x-content-type-options: nosniff}
- route: GET /
  name: get_root
  kind: other
  withheld: its answers show no entity, so only the recorded calls are answered
  calls: 2
  evidence: [01-ui.har.gz#10, 02-api.har.gz#0]
- route: GET /notifications/new
  name: get_notification_new
  kind: other
  withheld: no later answer shows what it changes
  calls: 2
  evidence: [02-api.har.gz#132, 02-api.har.gz#211]
- route: GET /user/login
  name: get_user_login
  kind: other
  withheld: its answers show no entity, so only the recorded calls are answered
  calls: 1
  evidence: [01-ui.har.gz#0]
  open: true
- route: POST /user/login
  name: post_user_login
  kind: sign-in
  withheld: only the users who signed in while recording can sign in
  calls: 1
  evidence: [01-ui.har.gz#9]
  example:
    body:
      _csrf: redacted000002xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
      user_name: marit
      password: redacted000003
    encoding: form
  open: true
- route: "GET /{org}"
  name: get_root_2
  kind: other
  withheld: its answers show no entity, so only the recorded calls are answered
  calls: 1
  evidence: [01-ui.har.gz#22]
  example:
    path: {org: harborlight}
- route: "GET /{org}/{repo}"
  name: get_root_3
  kind: other
  withheld: its answers show no entity, so only the recorded calls are answered
  calls: 1
  evidence: [01-ui.har.gz#34]
  example:
    path: {org: harborlight, repo: tide-tables}
- route: "GET /{org}/{repo}/labels"
  name: get_label_2
  kind: other
  withheld: its answers show no entity, so only the recorded calls are answered
  calls: 1
  evidence: [01-ui.har.gz#51]
  example:
    path: {org: harborlight, repo: tide-tables}
- route: "GET /{org}/{repo}/milestones/new"
  name: get_milestone_new
  kind: other
  withheld: its answers show no entity, so only the recorded calls are answered
  calls: 3
  evidence: [01-ui.har.gz#53, 01-ui.har.gz#56, 01-ui.har.gz#59]
  example:
    path: {org: harborlight, repo: tide-tables}
- route: "GET /{org}/{repo}/milestones/{milestone}/edit"
  name: get_milestone_edit
  kind: other
  withheld: its answers show no entity, so only the recorded calls are answered
  calls: 1
  evidence: [01-ui.har.gz#62]
  example:
    path: {org: harborlight, repo: tide-tables, milestone: '7'}
- route: "GET /{org}/{repo}/issues/{issue}"
  name: show_harborlight_tide_tables_issues_one_issue
  kind: read
  type: issue
  calls: 7
  evidence: [01-ui.har.gz#47, 01-ui.har.gz#49, 01-ui.har.gz#72]
  find:
  - {name: repo, type: repo, by: [{id: 1, name: tide-tables}]}
  - {name: this, type: issue, by: [{number: "{path.issue}", repository: "{found.repo}"}]}
  when: "{path.org == 'harborlight' and path.repo == 'tide-tables'}"
  guards:
  - name: fixed_repo
    when: "{unlike(find('repo', 'id', 1), {'id': 1, 'full_name': 'harborlight/tide-tables', 'link_in_row': '/harborlight/tide-tables', 'name': 'tide-tables', 'default_branch': 'main', 'projects_mode': 'all'})}"
    withheld: the page names a repo in its fixed text, and that may have changed
    suspected: true
  - name: fixed_label
    when: "{unlike(find('label', 'id', 1), {'id': 1, 'name': 'bug', 'description': 'Something is broken'}) or unlike(find('label', 'id', 3), {'id': 3, 'name': 'docs'}) or unlike(find('label', 'id', 2), {'id': 2, 'name': 'feature', 'description': 'New behaviour'}) or unlike(find('label', 'id', 5), {'id': 5, 'name': 'performance', 'description': 'Too slow'}) or unlike(find('label', 'id', 4), {'id': 4, 'name': 'question', 'description': 'Needs an answer'}) or unlike(find('label', 'id', 6), {'id': 6, 'name': 'wontfix'}) or length(every('label')) != 8}"
    withheld: the page names a label in its fixed text, and that may have changed
    suspected: true
  - name: fixed_org
    when: "{unlike(find('org', 'id', 4), {'id': 4, 'name': 'harborlight', 'avatar_url': 'http://127.0.0.1:18101/avatars/65132e422fb16ccce3b2c6139a6db63d', 'username': 'harborlight', 'login': 'harborlight'})}"
    withheld: the page names a org in its fixed text, and that may have changed
    suspected: true
  - name: fixed_user
    when: "{unlike(find('user', 'id', 1), {'id': 1, 'login': 'marit', 'full_name': 'Marit Ostrander', 'language': 'en-US', 'username': 'marit'}) or unlike(find('user', 'id', 3), {'id': 3, 'login': 'ilsabet', 'full_name': 'Ilsabet Corrow', 'username': 'ilsabet'}) or unlike(find('user', 'id', 2), {'id': 2, 'login': 'tobiah', 'full_name': 'Tobiah Wrenfield', 'username': 'tobiah'}) or length(every('user')) != 3}"
    withheld: the page names a user in its fixed text, and that may have changed
    suspected: true
  reply:
    status: 200
    headers: {content-type: text/html; charset=utf-8}
    body: {issue: "{view(this, 'harborlight_tide_tables_issues_one_issue')}"}
    page:
      template: harborlight_tide_tables_issues_one_issue
      entity: issue
      lists:
        issues: "/__envbuild/lists/harborlight_tide_tables_issues_one_issue/issues/{issue}/issues"
        milestones: /__envbuild/lists/harborlight_tide_tables_issues_one_issue/milestones
      slots:
        has_page:
          rule: "{true if this.body else false}"
          support: 7
          evidence: [01-ui.har.gz#47, 01-ui.har.gz#49, 01-ui.har.gz#72, 01-ui.har.gz#89]
        small:
          rule: "{agreed(length(where(related('issue', 'repository', found.repo), 'state', 'open')), length(where(related('issue', 'repository', found.repo), 'closed_at', null)))}"
          support: 7
          evidence: [01-ui.har.gz#47, 01-ui.har.gz#49, 01-ui.har.gz#72, 01-ui.har.gz#89]
        has_no_content:
          rule: "{false if this.body else true}"
          support: 7
          evidence: [01-ui.har.gz#47, 01-ui.har.gz#49, 01-ui.har.gz#72, 01-ui.har.gz#89]
        empty_list_class: {rule: "{unknown}", withheld: no rule explains what the page shows there, support: 7}
        has_item_2:
          rule: "{true if comments else false}"
          support: 7
          evidence: [01-ui.har.gz#47, 01-ui.har.gz#49, 01-ui.har.gz#72, 01-ui.har.gz#89]
        text: {rule: "{unknown}", withheld: no rule explains what the page shows there, support: 7}
  example:
    path: {org: harborlight, repo: tide-tables, issue: '1'}
    query: {}
  asked:
    accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/jxl,image/avif,image/webp,image/apng,*/*;q=0.8,application/signed-exchange;v=b3;q=0.7
- route: GET /__envbuild/lists/harborlight_tide_tables_issues_one_issue/milestones
  name: show_harborlight_tide_tables_issues_one_issue_milestones
  kind: list
  type: milestone
  calls: 7
  evidence: [01-ui.har.gz#47, 01-ui.har.gz#49, 01-ui.har.gz#72]
  find:
  - {name: repo, type: repo, by: [{id: 1, name: tide-tables}]}
  listing:
    within: {repo: "{found.repo}"}
    order: ['-closed_at!,due_on,#', '-closed_at!,due_on,-#', '-closed_at!,#', '-closed_at!,-#']
  reply:
    status: 200
    body: {milestones: "{view(page.rows, 'harborlight_tide_tables_issues_one_issue_milestones')}"}
- route: "GET /{org}/{repo}/issues"
  name: show_harborlight_tide_tables_issues
  kind: list
  type: issue
  calls: 5
  evidence: [01-ui.har.gz#44, 01-ui.har.gz#68, 01-ui.har.gz#74]
  find:
  - {name: repo, type: repo, by: [{id: 1, name: tide-tables}]}
  when: "{path.org == 'harborlight' and path.repo == 'tide-tables'}"
  guards:
  - name: other_issue
    when: "{length(unlike(related('issue', 'repository', found.repo), {'original_author': '', 'original_author_id': 0, 'ref': '', 'assets': [], 'state': 'open', 'is_locked': false, 'closed_at': null, 'due_date': null, 'time_estimate': 0, 'pull_request': null, 'repository.id': 1, 'pin_order': 0})) != 2}"
    withheld: no page was recorded with a change to a issue that is unlike those that it lists
  - name: fixed_repo
    when: "{unlike(find('repo', 'id', 1), {'id': 1, 'html_url': 'http://127.0.0.1:18101/harborlight/tide-tables', 'link_in_row': '/harborlight/tide-tables', 'name': 'tide-tables', 'description': 'Tide predictions for small harbours', 'default_branch': 'main', 'projects_mode': 'all'})}"
    withheld: the page names a repo in its fixed text, and that may have changed
    suspected: true
  - name: fixed_label
    when: "{unlike(find('label', 'id', 1), {'id': 1, 'name': 'bug', 'description': 'Something is broken'}) or unlike(find('label', 'id', 3), {'id': 3, 'name': 'docs'}) or unlike(find('label', 'id', 2), {'id': 2, 'name': 'feature', 'description': 'New behaviour'}) or unlike(find('label', 'id', 5), {'id': 5, 'name': 'performance', 'description': 'Too slow'}) or unlike(find('label', 'id', 4), {'id': 4, 'name': 'question', 'description': 'Needs an answer'}) or unlike(find('label', 'id', 6), {'id': 6, 'name': 'wontfix'}) or length(every('label')) != 8}"
    withheld: the page names a label in its fixed text, and that may have changed
    suspected: true
  - name: fixed_org
    when: "{unlike(find('org', 'id', 4), {'id': 4, 'name': 'harborlight', 'avatar_url': 'http://127.0.0.1:18101/avatars/65132e422fb16ccce3b2c6139a6db63d', 'username': 'harborlight', 'login': 'harborlight'})}"
    withheld: the page names a org in its fixed text, and that may have changed
    suspected: true
  - name: fixed_user
    when: "{unlike(find('user', 'id', 1), {'id': 1, 'login': 'marit', 'full_name': 'Marit Ostrander', 'language': 'en-US', 'username': 'marit'}) or unlike(find('user', 'id', 3), {'id': 3, 'login': 'ilsabet', 'full_name': 'Ilsabet Corrow', 'username': 'ilsabet'}) or unlike(find('user', 'id', 2), {'id': 2, 'login': 'tobiah', 'full_name': 'Tobiah Wrenfield', 'username': 'tobiah'}) or length(every('user')) != 3}"
    withheld: the page names a user in its fixed text, and that may have changed
    suspected: true
  listing:
    within: {repository: "{found.repo}"}
    parameters:
      (always):
        role: filter
        rule: "{agreed(matches(state, 'open'), matches(not not closed_at, false))}"
        default: true
        overridable: true
        evidence: [01-ui.har.gz#44, 01-ui.har.gz#68]
    order: [-#]
    ties: ['#', -#, ~#]
  reply:
    status: 200
    headers: {content-type: text/html; charset=utf-8}
    body: {issues: "{view(page.rows, 'harborlight_tide_tables_issues_issues')}"}
    page:
      template: harborlight_tide_tables_issues
      lists:
        milestones: /__envbuild/lists/harborlight_tide_tables_issues/milestones
        milestones_2: /__envbuild/lists/harborlight_tide_tables_issues/milestones_2
      slots:
        notification_count: {rule: "{unknown}", withheld: no rule explains what the page shows there, support: 5}
        small:
          rule: "{page.total}"
          support: 5
          evidence: [01-ui.har.gz#44, 01-ui.har.gz#68, 01-ui.har.gz#74, 01-ui.har.gz#91]
        left_links: {rule: "{unknown}", withheld: no rule explains what the page shows there, support: 5}
        left_links_2: {rule: "{unknown}", withheld: no rule explains what the page shows there, support: 5}
  example:
    path: {org: harborlight, repo: tide-tables}
    query: {}
  asked:
    accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/jxl,image/avif,image/webp,image/apng,*/*;q=0.8,application/signed-exchange;v=b3;q=0.7
- route: GET /__envbuild/lists/harborlight_tide_tables_issues/milestones
  name: show_harborlight_tide_tables_issues_milestones
  kind: list
  type: milestone
  calls: 5
  evidence: [01-ui.har.gz#44, 01-ui.har.gz#68, 01-ui.har.gz#74]
  find:
  - {name: repo, type: repo, by: [{id: 1, name: tide-tables}]}
  listing:
    within: {repo: "{found.repo}"}
    order: ['-closed_at!,due_on,#', '-closed_at!,due_on,-#', '-closed_at!,#', '-closed_at!,-#']
  reply:
    status: 200
    body: {milestones: "{view(page.rows, 'harborlight_tide_tables_issues_milestones')}"}
- route: GET /__envbuild/lists/harborlight_tide_tables_issues/milestones_2
  name: show_harborlight_tide_tables_issues_milestones_2
  kind: list
  type: milestone
  calls: 5
  evidence: [01-ui.har.gz#44, 01-ui.har.gz#68, 01-ui.har.gz#74]
  find:
  - {name: repo, type: repo, by: [{id: 1, name: tide-tables}]}
  listing:
    within: {repo: "{found.repo}"}
    order: ['-closed_at!,due_on,#', '-closed_at!,due_on,-#', '-closed_at!,#', '-closed_at!,-#']
  reply:
    status: 200
    body: {milestones_2: "{view(page.rows, 'harborlight_tide_tables_issues_milestones_2')}"}
- route: "GET /{org}/{repo}/milestones"
  name: show_harborlight_tide_tables_milestones
  kind: list
  type: milestone
  calls: 6
  evidence: [01-ui.har.gz#52, 01-ui.har.gz#55, 01-ui.har.gz#58]
  find:
  - {name: repo, type: repo, by: [{id: 1, name: tide-tables}]}
  when: "{path.org == 'harborlight' and path.repo == 'tide-tables'}"
  guards:
  - name: other_milestone
    when: "{length(unlike(related('milestone', 'repo', found.repo), {'state': 'open', 'closed_at': null})) != 1}"
    withheld: no page was recorded with a change to a milestone that is unlike those that it lists
  - name: fixed_repo
    when: "{unlike(find('repo', 'id', 1), {'id': 1, 'html_url': 'http://127.0.0.1:18101/harborlight/tide-tables', 'link_in_row': '/harborlight/tide-tables', 'name': 'tide-tables', 'description': 'Tide predictions for small harbours', 'default_branch': 'main'})}"
    withheld: the page names a repo in its fixed text, and that may have changed
    suspected: true
  - name: fixed_org
    when: "{unlike(find('org', 'id', 4), {'id': 4, 'name': 'harborlight', 'avatar_url': 'http://127.0.0.1:18101/avatars/65132e422fb16ccce3b2c6139a6db63d', 'username': 'harborlight', 'login': 'harborlight'})}"
    withheld: the page names a org in its fixed text, and that may have changed
    suspected: true
  - name: fixed_user
    when: "{unlike(find('user', 'id', 1), {'id': 1, 'login': 'marit', 'full_name': 'Marit Ostrander', 'language': 'en-US', 'username': 'marit'})}"
    withheld: the page names a user in its fixed text, and that may have changed
    suspected: true
  listing:
    within: {repo: "{found.repo}"}
    parameters:
      (always):
        role: filter
        rule: "{agreed(matches(state, 'open'), matches(not not closed_at, false))}"
        default: true
        overridable: true
        evidence: [01-ui.har.gz#52, 01-ui.har.gz#55]
    order: ['due_on,title,#', 'due_on,title,-#']
    collations: [bytes, lower]
  reply:
    status: 200
    headers: {content-type: text/html; charset=utf-8}
    body: {milestones: "{view(page.rows, 'harborlight_tide_tables_milestones_milestones')}"}
    page:
      template: harborlight_tide_tables_milestones
      slots:
        flex_text_inline:
          rule: "{page.total}"
          support: 6
          evidence: [01-ui.har.gz#52, 01-ui.har.gz#55, 01-ui.har.gz#58, 01-ui.har.gz#67]
        left_links: {rule: "{unknown}", withheld: no rule explains what the page shows there, support: 6}
        left_links_2: {rule: "{unknown}", withheld: no rule explains what the page shows there, support: 6}
  example:
    path: {org: harborlight, repo: tide-tables}
    query: {}
  asked:
    accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/jxl,image/avif,image/webp,image/apng,*/*;q=0.8,application/signed-exchange;v=b3;q=0.7
- route: "GET /{org}/{repo}/issues/new"
  name: show_harborlight_tide_tables_issues_new
  kind: read
  calls: 3
  evidence: [01-ui.har.gz#69, 01-ui.har.gz#75, 01-ui.har.gz#81]
  find:
  - {name: repo, type: repo, by: [{id: 1, name: tide-tables}]}
  when: "{path.org == 'harborlight' and path.repo == 'tide-tables'}"
  guards:
  - name: fixed_repo
    when: "{unlike(find('repo', 'id', 1), {'id': 1, 'html_url': 'http://127.0.0.1:18101/harborlight/tide-tables', 'link_in_row': '/harborlight/tide-tables', 'name': 'tide-tables', 'description': 'Tide predictions for small harbours', 'default_branch': 'main', 'projects_mode': 'all'})}"
    withheld: the page names a repo in its fixed text, and that may have changed
    suspected: true
  - name: fixed_label
    when: "{unlike(find('label', 'id', 1), {'id': 1, 'name': 'bug', 'description': 'Something is broken'}) or unlike(find('label', 'id', 3), {'id': 3, 'name': 'docs'}) or unlike(find('label', 'id', 2), {'id': 2, 'name': 'feature', 'description': 'New behaviour'}) or unlike(find('label', 'id', 5), {'id': 5, 'name': 'performance', 'description': 'Too slow'}) or unlike(find('label', 'id', 4), {'id': 4, 'name': 'question', 'description': 'Needs an answer'}) or unlike(find('label', 'id', 6), {'id': 6, 'name': 'wontfix'}) or length(every('label')) != 8}"
    withheld: the page names a label in its fixed text, and that may have changed
    suspected: true
  - name: fixed_org
    when: "{unlike(find('org', 'id', 4), {'id': 4, 'name': 'harborlight', 'avatar_url': 'http://127.0.0.1:18101/avatars/65132e422fb16ccce3b2c6139a6db63d', 'username': 'harborlight', 'login': 'harborlight'})}"
    withheld: the page names a org in its fixed text, and that may have changed
    suspected: true
  - name: fixed_user
    when: "{unlike(find('user', 'id', 1), {'id': 1, 'login': 'marit', 'full_name': 'Marit Ostrander', 'language': 'en-US', 'username': 'marit'}) or unlike(find('user', 'id', 3), {'id': 3, 'login': 'ilsabet', 'full_name': 'Ilsabet Corrow', 'username': 'ilsabet'}) or unlike(find('user', 'id', 2), {'id': 2, 'login': 'tobiah', 'full_name': 'Tobiah Wrenfield', 'username': 'tobiah'}) or length(every('user')) != 3}"
    withheld: the page names a user in its fixed text, and that may have changed
    suspected: true
  reply:
    status: 200
    headers: {content-type: text/html; charset=utf-8}
    page:
      template: harborlight_tide_tables_issues_new
      lists: {milestones: /__envbuild/lists/harborlight_tide_tables_issues_new/milestones}
      slots:
        small:
          rule: "{agreed(length(where(related('issue', 'repository', found.repo), 'state', 'open')), length(where(related('issue', 'repository', found.repo), 'closed_at', null)))}"
          support: 3
          evidence: [01-ui.har.gz#69, 01-ui.har.gz#75, 01-ui.har.gz#81]
        left_links: {rule: "{unknown}", withheld: no rule explains what the page shows there, support: 3}
        left_links_2: {rule: "{unknown}", withheld: no rule explains what the page shows there, support: 3}
  example:
    path: {org: harborlight, repo: tide-tables}
    query: {}
  asked:
    accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/jxl,image/avif,image/webp,image/apng,*/*;q=0.8,application/signed-exchange;v=b3;q=0.7
- route: GET /__envbuild/lists/harborlight_tide_tables_issues_new/milestones
  name: show_harborlight_tide_tables_issues_new_milestones
  kind: list
  type: milestone
  calls: 3
  evidence: [01-ui.har.gz#69, 01-ui.har.gz#75, 01-ui.har.gz#81]
  find:
  - {name: repo, type: repo, by: [{id: 1, name: tide-tables}]}
  listing:
    within: {repo: "{found.repo}"}
    order: ['-closed_at!,#', '-closed_at!,-#']
  reply:
    status: 200
    body: {milestones: "{view(page.rows, 'harborlight_tide_tables_issues_new_milestones')}"}
- route: POST /-/fetch-redirect
  name: relay
  kind: other
  evidence: [01-ui.har.gz#83]
  inputs:
    body.redirect: {kinds: [string], required: true, form: '/(?![/\\])[^\s]*'}
  reply:
    status: 303
    headers: {location: "{body.redirect}"}
warnings:
- code: personal-data
  message: e-mail addresses in `email`
  file: 02-api.har.gz
  pointers: [/email, /*/user/email, /*/assignee/email, /*/assignees/*/email, /user/email, /assignee/email, /assignees/*/email, /*/last_commit/author/email, /*/last_commit/commiter/email, /last_commit/author/email, /last_commit/commiter/email]
  help: give `--mask FIELD` to `envbuild learn` or `envbuild scrub` to replace a field's values
- code: pages-as-recorded
  message: "some pages are served only as recorded, since the API's answers do not explain them: /harborlight/tide-tables/milestones/{milestone}/edit, /"
  file: 01-ui.har.gz
  pointers: []
  help: record each with two entities that the API shows too, or learn the browser's captures by themselves
