import { Injectable } from '@nestjs/common'
import { currentDb } from 'reprise-mq'
import { DataSource, type Repository } from 'typeorm'
import { Order } from './order.entity'

/** An ordinary service, which controllers may call too. */
@Injectable()
export class OrdersService {
  constructor(private readonly dataSource: DataSource) {}

  /** In place of an injected repository: the request's transaction inside a handler, and the pool elsewhere. */
  private get orders(): Repository<Order> {
    return currentDb(this.dataSource.manager).getRepository(Order)
  }

  place(item: string): Promise<Order> {
    return this.orders.save({ item })
  }

  count(item: string): Promise<number> {
    return this.orders.countBy({ item })
  }
}
