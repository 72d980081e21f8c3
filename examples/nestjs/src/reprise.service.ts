import { type BeforeApplicationShutdown, Injectable, type OnApplicationBootstrap } from '@nestjs/common'
import { handler, migrate, Refusal, serve, type Worker } from 'reprise-mq'
import { DataSource } from 'typeorm'
import { z } from 'zod'
import { OrdersService } from './orders.service'

const IN_STOCK = 2

/** Runs a worker for as long as the application does. */
@Injectable()
export class RepriseService implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private worker?: Worker

  constructor(
    private readonly dataSource: DataSource,
    private readonly orders: OrdersService,
  ) {}

  readonly handlers = {
    order: handler({
      input: z.object({ item: z.string() }),
      isolation: 'SERIALIZABLE',
      run: async ({ item }) => {
        const { id } = await this.orders.place(item)
        if ((await this.orders.count(item)) > IN_STOCK) throw new Refusal('sold-out', `No ${item} is left`)
        return { id }
      },
    }),
  }

  async onApplicationBootstrap(): Promise<void> {
    await migrate(this.dataSource)
    this.worker = await serve({ dataSource: this.dataSource, handlers: this.handlers })
  }

  /** Not `onApplicationShutdown`, in which TypeOrmModule closes the pool. */
  async beforeApplicationShutdown(): Promise<void> {
    await this.worker?.stop()
  }
}
