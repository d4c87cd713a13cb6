sources:
  - name: webshop
    description: Nightly copy of the shop's database.
    config:
      meta: {owner: data-platform@example.com}
    tables:
      - name: customers
      - name: products
        description: The price list, imported from a spreadsheet.
      - name: orders
      - name: order_items
      - name: payments
  - name: logistics
    description: Exports of the warehouse and the carriers.
    config:
      meta: {owner: operations@example.com}
    tables:
      - name: stock
      - name: shipments
