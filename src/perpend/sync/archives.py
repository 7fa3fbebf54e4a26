from perpend.sync.pages import whole_page


def merged_archive(plan):
    page = whole_page(plan)
    page.rebuilt = True
    return page
