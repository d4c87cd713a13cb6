-- A price import adds rows where it should have updated them.
insert into webshop.products
select sku, title, category, price_cents + 100 from webshop.products order by sku limit 3;
